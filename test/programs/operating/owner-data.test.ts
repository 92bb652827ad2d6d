import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createClient } from "../../../src/client/index.ts";
import { builtCli, folderWith, sh } from "../../e2e/cli/support.ts";
import { POLL } from "../../e2e/github/connected.ts";
import { startWorld } from "../github/support.ts";
import { everythingStored, furnished } from "./support.ts";

const world = await startWorld();
const cli = await builtCli({ PADDOCK_URL: world.url, PADDOCK_TOKEN: world.token });
const admin = createClient({ url: world.url, token: world.token });
const kept = await furnished(world);
const asKept = createClient({ url: world.url, token: kept.token });

// First, while nothing else in the Worker is changing.
test("a deletion goes on after a restart, leaves nothing in any object or in R2, and touches no other owner", async () => {
  const places = async () => (await everythingStored(world)).map(({ place }) => place).sort();
  const before = await places();
  await world.restart();

  const { owner, token, paddock } = await furnished(world);
  const own = createClient({ url: world.url, token });
  expect(await own.deleteOwner({ owner, confirm: owner })).toMatchObject({ deleting: true });
  await world.restart();
  await expect.poll(async () => (await paddock.getOwnerDeletion({ owner })).deleting, POLL).toBe(false);
  await expect(own.whoAmI()).rejects.toMatchObject({ code: "unauthorized" });
  expect(await places()).toEqual(before);

  await world.restart();
  expect((await kept.paddock.checkGitHub()).items.filter(({ ok }) => !ok)).toEqual([]);
  await paddock.putPerson({ who: "new@acme.test", role: "admin" });
  expect((await paddock.listPeople()).items).toHaveLength(1);
  await cli.ok(["owners", "rm", owner, `--confirm=${owner}`]);
  expect((await admin.listOwners()).items.map(({ name }) => name)).toEqual([kept.owner]);
}, 120_000);

test("the overview shows every owner to the admin token, and an owner's admin their own", async () => {
  const { owner, paddock } = await world.newOwner();
  await paddock.putWebhook({ name: "down", url: `${world.github.url}/nowhere` });
  await paddock.cancelTask({ id: (await paddock.createTask({ prompt: "Stop." })).id });
  const failed = async () => (await admin.getOverview({ owner })).items[0].failed.items;
  await expect.poll(failed, POLL).toMatchObject([{ kind: "webhook", id: "down" }]);

  const running = { count: 1, items: [{ kind: "task", id: kept.task.id }] };
  expect(await asKept.getOverview()).toMatchObject({ items: [{ owner: kept.owner, running, failed: { count: 0 } }] });
  await expect(asKept.getOverview({ owner })).rejects.toMatchObject({ code: "forbidden" });
  const { stdout } = await cli.ok(["overview"]);
  expect(stdout).toMatch(new RegExp(`Running\\n.*${kept.task.id}.*Failed\\n.*down`, "s"));
});

test("an export opens with tar, and has the owner's records and none of its credentials", async () => {
  const [cwd, env] = [folderWith(), { PADDOCK_TOKEN: kept.token }];
  expect(await cli.json(["owners", "export", kept.owner, "all.tar"], { cwd, env })).toMatchObject({
    format: 1,
    missing: [],
  });
  sh(cwd, "mkdir out; tar -C out -xf all.tar");
  const read = (path) => readFileSync(join(cwd, "out", path), "utf8");
  expect(JSON.parse(read(`tasks/${kept.task.id}/task.json`)).prompt).toBe(kept.task.prompt);
  expect(read(`tasks/${kept.task.id}/events.jsonl`)).toContain('"type":"task.message"');
  expect(sh(cwd, `cat out/tasks/${kept.task.id}/prompts/*.images.json`)).toContain("iVBORw0KGgo=");
  expect(read("prices.jsonl")).toContain("our-model");
  expect(read("people.jsonl")).toContain("ann@acme.test");
  expect(read("activity.jsonl")).toContain("Create a task");
  expect(read("policy.json")).toContain('"DATABASE_URL": "[hidden]"');
  expect(JSON.parse(read("automations/nightly/automation.json")).on.cron).toBe("@daily");
  const whole = readFileSync(join(cwd, "all.tar"), "utf8");
  for (const secret of ["made-up", kept.token, kept.webhookSecret, world.github.app.secret, "PRIVATE KEY", '"v1.'])
    expect(whole.includes(secret), secret).toBe(false);

  expect((await cli.run(["owners", "export", kept.owner, "all.tar"], { cwd })).stderr).toContain("exists already");
  expect((await cli.run(["owners", "export", "nobody", "none.tar"], { cwd })).stderr).toContain("no owner");
  expect(existsSync(join(cwd, "none.tar"))).toBe(false);
});

test("only an admin of that owner exports or deletes it, and a deletion needs its name again", async () => {
  const member = createClient({ url: world.url, token: (await asKept.createToken({ role: "member" })).token });
  for (const [client, owner] of [
    [member, kept.owner],
    [asKept, "default"],
  ]) {
    await expect(client.exportOwner({ owner })).rejects.toMatchObject({ code: "forbidden" });
    await expect(client.deleteOwner({ owner, confirm: owner })).rejects.toMatchObject({ code: "forbidden" });
  }
  expect((await cli.run(["owners", "rm", kept.owner])).stderr).toContain("--confirm");
  expect((await cli.run(["owners", "rm", kept.owner, "--confirm=yes"])).stderr).toContain("Nothing was deleted");
  expect(await admin.getOwnerDeletion({ owner: kept.owner })).toEqual({ owner: kept.owner, deleting: false });
});

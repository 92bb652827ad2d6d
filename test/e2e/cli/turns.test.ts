import { expect, test } from "vitest";
import { containing, newSession, ownerWithModel, pause } from "../support/agents.ts";
import { platform } from "../support/paddock.ts";
import { builtCli, envFor, folderWith } from "./support.ts";

const { paddock, script, unsavedSandbox } = await ownerWithModel();
const cli = await builtCli(await envFor(paddock, platform));

test("a queued prompt is listed, can be withdrawn, and keeps its text", async () => {
  const sandbox = await unsavedSandbox({ name: "queue" });
  const session = await newSession(sandbox, { agent: "claude" });
  const midway = pause();
  const first = await session.submit(script(midway.step));
  await midway.reached;
  const queued = await session.submit("And then the docs.");

  expect((await cli.ok(["turns", "queue"])).stdout).toMatch(/queued .*And then the docs\./);
  await cli.ok(["cancel", "queue", "--turn", queued.id]);
  expect((await cli.ok(["turns", "queue", queued.id])).stdout).toBe("And then the docs.\n");
  midway.go();
  expect([(await session.ended(first)).status, (await session.ended(queued)).status]).toEqual(["done", "cancelled"]);
});

test("run stops at its timeout, and shows the diff so far", async () => {
  const never = pause();
  const prompt = script({ run: "echo begun >> notes.txt" }, never.step);
  const ended = cli.run(["--json", "run", folderWith({ "notes.txt": "start\n" }), prompt, "--timeout=10m"]);
  await never.reached;
  const [{ id }] = (await paddock.listTasks()).items;
  expect((await paddock.getTask({ id })).timeoutMs).toBe(600_000);
  await paddock.updateTask({ id, timeoutMs: 1 });
  const { code, stdout } = await ended;
  never.go();
  expect([code, JSON.parse(stdout).diff]).toEqual([1, containing("+begun")]);
});

test("a location is shown and chosen, and a fork of a checkpoint says which hosts it will reach", async () => {
  expect([(await cli.ok(["location"])).stdout, (await cli.ok(["location", "weur"])).stdout]).toEqual([
    "nearest\n",
    "weur\n",
  ]);
  const sandbox = await paddock.create({ name: "forked", egress: { allow: ["docs.test"] } });
  await sandbox.createCheckpoint({ name: "before" });
  await sandbox.disallowHosts({ hosts: ["docs.test"] });
  expect((await cli.ok(["fork", "forked", "copy", "--at=before"])).stderr).toContain("docs.test");
});

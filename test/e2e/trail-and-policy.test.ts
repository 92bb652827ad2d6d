import { afterAll, expect, test } from "vitest";
import { startUpstream } from "../../scripts/mocks/upstream.ts";
import { createClient } from "../../src/client/index.ts";
import { builtCli } from "./cli/support.ts";
import { visit } from "./previews/support.ts";
import { containing } from "./support/agents.ts";
import { platform } from "./support/paddock.ts";
import { CHECK, FIX, handleOn, taskWorld } from "./tasks/support.ts";

const { newTeam, script } = await taskWorld();
const [team, site] = await Promise.all([newTeam(), startUpstream()]);
afterAll(() => site.close());
const admin = team.paddock;

async function member(person) {
  const { token } = await admin.createToken({ person, role: "member" });
  return { ...createClient({ url: platform.url, token }), env: { PADDOCK_URL: platform.url, PADDOCK_TOKEN: token } };
}
const [ada, bob] = [await member("ada@acme.test"), await member("bob@acme.test")];
const cli = await builtCli(ada.env);
const asAdmin = (args, input) =>
  cli.ok([...args, "--owner", admin.owner], { input, env: { PADDOCK_TOKEN: platform.token } });
const exported = async (...args) =>
  (await cli.ok(["activity", "--json", ...args])).stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

await admin.putEgressRule({ name: "private", hosts: ["npm.acme.test"], upstream: site.url });
const policy = { defaults: { egress: { rules: ["private"] } }, repos: { "acme/*": { env: { STAGE: "from-policy" } } } };
await asAdmin(["policy", "set", "-"], `\uFEFF${JSON.stringify(policy)}\r\n`);

test("a sandbox gets the defaults, a new limit reaches it while it runs, and its trail outlives it", async () => {
  const host = `${new URL(site.url).port}.loopback.test`;
  const settings = { name: "box", repo: team.repo, labels: { keep: "no" }, egress: { allow: ["*"] }, agentPush: true };
  const { id } = await ada.createSandbox(settings);
  const run = async (command) => (await ada.sandbox(id).exec({ command })).stdout;
  const status = (name) => `curl -so /dev/null -w '%{http_code} ' https://${name}/`;
  expect(await run(`${status("npm.acme.test")}; ${status(host)}; echo $STAGE`)).toBe("200 200 from-policy\n");
  const preview = await ada.sandbox(id).createPreview({ port: 3000, public: true });
  await ada.sandbox(id).writeFile({ path: "notes.txt", body: "SECRET-1" });
  await (await bob.sandbox(id).readFile({ path: "notes.txt" })).text();
  await bob.sandbox(id).createTerminal({ env: { KEY: "SECRET-2" } });

  await asAdmin(["policy", "limit", "--no-any-host", "--no-public-previews", "--no-agent-push", "--budget", "1m"]);
  expect(await run(`${status("npm.acme.test")}; ${status(host)}`)).toBe("200 403 ");
  expect(await run("git push origin HEAD:refs/heads/paddock/mine 2>&1")).toContain("agentPush");
  expect((await visit(preview.url)).status).toBe(404);
  expect((await cli.run(["allow", "box", "*"])).stderr).toContain("limits.anyHost");

  expect((await cli.ok(["ls", "--mine"])).stdout).toMatch(
    /\nbox +running +github.com\/acme\/site-1 +ada@acme.test +0 /,
  );
  expect((await bob.listSandboxes({ mine: true })).items).toEqual([]);
  expect(await cli.json(["rm", "--label", "keep=no", "--older-than", "1d"])).toEqual({ deleted: [] });
  const unconfirmed = await cli.run(["rm", "--label", "keep=no"]);
  expect(unconfirmed).toMatchObject({ stdout: expect.stringMatching(/\nbox +sandbox/), stderr: containing("--yes") });
  expect(await cli.json(["rm", "--label", "keep=no", "--older-than", "1ms", "-y"])).toEqual({ deleted: [id] });

  const entries = await exported("--sandbox", "box");
  expect(JSON.stringify(entries)).not.toContain("SECRET");
  expect(entries.filter(({ actor }) => actor.person === "bob@acme.test")).toMatchObject([
    { operation: "createTerminal", outcome: "done" },
    { summary: "Download /workspace/notes.txt" },
  ]);
  expect(entries.find(({ operation }) => operation === "sandboxEnded")).toMatchObject({
    usage: { tokens: 0 },
    hosts: expect.arrayContaining([
      { host: "npm.acme.test", decision: "allowed", requests: 2 },
      { host, decision: "denied", requests: 1 },
    ]),
  });
});

test("a task records who asked and who answered, and its check has the default rules but no model", async () => {
  const reach = `test "$(curl -s https://npm.acme.test/)" = ok && curl -s https://api.anthropic.com/ | grep -q "may not reach"`;
  const check = { command: `${reach} && ${CHECK.command}`, fixes: 0 };
  const { id } = await ada.createTask({ repo: team.repo, prompt: script(FIX), approvals: "ask", check });
  const task = handleOn(team, id);
  const [{ sandbox, session, requests }] = (await task.waiting()).tries;
  await bob.sandbox(sandbox).answerRequest({ session, request: requests[0].id, decision: "allow" });

  const { createdBy, answeredRequests, usage } = await task.done();
  expect([createdBy, answeredRequests]).toMatchObject([
    { person: "ada@acme.test" },
    [{ by: { person: "bob@acme.test" }, outcome: "allowed", summary: containing("sed") }],
  ]);
  await expect.poll(async () => (await ada.listSandboxes({ mine: true })).items[0].usage.tokens).toBe(usage.tokens);
  await ada.deleteTask({ id });
  const entries = await exported("--task", id);
  expect(JSON.stringify(entries)).not.toContain("cue-");
  expect(entries).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ operation: "answerRequest", actor: answeredRequests[0].by }),
      expect.objectContaining({ operation: "submitTurn", via: "task", actor: createdBy }),
      expect.objectContaining({
        operation: "sandboxEnded",
        sandbox,
        usage: expect.objectContaining({ tokens: usage.tokens }),
      }),
    ]),
  );
  expect((await cli.ok(["activity", "-n", "1"])).stdout).toMatch(/ada@acme.test/);
});

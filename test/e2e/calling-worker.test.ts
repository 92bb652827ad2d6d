import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { freePort, startDevServer } from "../../scripts/local/wrangler.ts";
import { startGitHost } from "../../scripts/mocks/git-host.ts";
import { startScriptedModel } from "../../scripts/scripted-model/server.ts";
import { sandboxExec, sandboxName } from "../../src/client/index.ts";
import { AGENTS, KEYS, useModel } from "./support/agents.ts";
import { connect, platform } from "./support/paddock.ts";

const acme = connect(platform, "acme");
const model = await startScriptedModel();
let example;

async function post(path, body) {
  const response = await fetch(`${example.url}${path}`, { method: "POST", body: JSON.stringify(body) });
  expect(response.status, await response.clone().text()).toBe(200);
  return response.json();
}

beforeAll(async () => {
  await useModel(acme, model);
  const { stateDir, env } = platform;
  const config = "examples/calling-worker/wrangler.jsonc";
  example = await startDevServer({ config, stateDir, name: "example", port: await freePort(0), env });
});

afterAll(() => Promise.all([example.stop(), model.close(), acme.deleteAll()]));

test("a second Worker hands over a task, and finds its pull request later", async () => {
  const host = await startGitHost();
  onTestFinished(() => host.close());
  await Promise.all([host.create("acme/site"), acme.putEgressRule(host.rule())]);
  model.on("Add the notes", { run: "echo notes > NOTES" });
  const { id } = await post("/tasks", { repo: "acme/site", prompt: "Add the notes", check: "test -f NOTES" });
  await expect
    .poll(async () => (await fetch(`${example.url}/tasks/${id}`)).json(), { timeout: 150_000 })
    .toEqual({ status: "done", pullRequest: "https://github.test/acme/site/pull/1" });
  await acme.deleteTask({ id });
});

test.each(AGENTS)(
  "a second Worker has %s do a turn and a follow-up, and the model sees the real key",
  async (agent) => {
    model.on(`first for ${agent}`, { run: `echo one > ${agent}.txt` }, { say: "Wrote one." });
    model.on(`second for ${agent}`, { run: `echo two >> ${agent}.txt` }, { say: "Wrote two." });
    const { turns, diff } = await post("/turns", {
      user: "ada",
      agent,
      prompts: [`first for ${agent}`, `second for ${agent}`],
    });

    expect(turns).toMatchObject([
      { status: "done", text: "Wrote one." },
      { status: "done", text: "Wrote two." },
    ]);
    expect(diff).toContain(`+++ b/${agent}.txt\n@@ -0,0 +1,2 @@\n+one\n+two\n`);
    expect(model.calls.at(-1)).toMatchObject({ key: KEYS[agent], body: expect.stringContaining("Wrote one.") });
  },
);

test("after both agents have worked, root finds neither key on the disk or in any process", async () => {
  const sandbox = acme.sandbox((await acme.sandbox(sandboxName("ada")).get()).id);
  const [container] = await sandbox.containers();
  // The planted text shows that the search would find a key.
  await sandbox.sh("echo planted-$((6 * 7)) > /tmp/planted; PLANTED=planted-$((6 * 7)) sleep 300 > /dev/null 2>&1 &");
  const needles = [...Object.values(KEYS), "planted-42"].map((needle) => `-e ${needle}`).join(" ");
  const search = `rg --files-with-matches --no-messages -uuu --text --fixed-strings ${needles}`;
  expect(await sandbox.asRoot(`${search} $(ls -d /* | grep -vE '^/(proc|sys|dev)$') /dev/shm || true`)).toBe(
    "/tmp/planted",
  );

  // Root needs one more capability to read other users' processes, so it looks from a container beside them.
  const image = await acme.docker("inspect", "--format={{.Image}}", container);
  const beside = [
    "run",
    "--rm",
    "--network=none",
    `--pid=container:${container}`,
    "--cap-add=SYS_PTRACE",
    "--entrypoint=sh",
    image,
  ];
  const found = await acme.docker(...beside, "-c", `${search} /proc/[0-9]*/environ || true`);
  expect(found).toBe(`/proc/${await sandbox.sh("pgrep -xf 'sleep 300'")}/environ`);

  const told = JSON.stringify([await sandbox.pastEvents(), await sandbox.audit(), await acme.listEgressRules()]);
  for (const key of Object.values(KEYS)) expect(told).not.toContain(key);
});

describe("sandboxExec", () => {
  test("runs a command from the second Worker", async () => {
    expect(await post("/sh", { user: "ada", command: "id -un; echo oops >&2; exit 3" })).toEqual({
      success: false,
      stdout: "agent\n",
      stderr: "oops\n",
      exitCode: 3,
    });
  });

  test("on a timeout keeps the output, gives 124 and names the limit", async () => {
    const result = await post("/sh", {
      user: "ada",
      command: "echo so far; printf half >&2; sleep 60",
      timeoutMs: 2000,
    });
    expect(result).toMatchObject({ success: false, exitCode: 124, stdout: "so far\n" });
    expect(result.stderr).toMatch(/^half\n.*2000 ms\n$/);
  });

  test("drops undefined variables, takes the runtime's sandbox first, and reports a signal as a shell does", async () => {
    const binding = { sandbox: async (name) => acme.sandbox(name) };
    const sh = sandboxExec({ binding, sandboxName: () => "not this one", cwd: "/home" });
    const runtime = { sandboxName: sandboxName("ada") };
    const result = await sh("echo $PWD $SET; printenv UNSET CI", {
      runtime,
      cwd: "agent",
      env: { SET: "1", UNSET: undefined },
    });
    expect(result.stdout).toBe("/home/agent 1\n");
    expect(await sh("kill -TERM $$", { runtime })).toMatchObject({ success: false, exitCode: 143 });
  });
});

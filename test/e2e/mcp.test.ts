import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { startGitHost } from "../../scripts/mocks/git-host.ts";
import { limits } from "../../src/protocol/limits/index.ts";
import { containing, ownerWithModel, pause } from "./support/agents.ts";
import { platform } from "./support/paddock.ts";

const { paddock, script, callWith } = await ownerWithModel();
const git = await startGitHost();
const client = new Client({ name: "test", version: "1" });
const sandbox = paddock.sandbox("tools");

const call = (name, input = {}) => client.callTool({ name, arguments: { sandbox: "tools", ...input } });
const data = async (name, input) => (await call(name, input)).structuredContent;
const texts = async (name, input) => (await call(name, input)).content.map(({ text }) => text);
const codeOf = async (name, input) => (await data(name, input)).error?.code;

async function connect(to, token) {
  const headers = { authorization: `Bearer ${(await paddock.createToken(token)).token}` };
  await to.connect(new StreamableHTTPClientTransport(new URL("/mcp", platform.url), { requestInit: { headers } }));
  return to;
}

beforeAll(async () => {
  await git.create("acme/site");
  await paddock.putEgressRule(git.rule());
  await connect(client);
  const created = await client.callTool({ name: "create_sandbox", arguments: { name: "tools", repo: "acme/site" } });
  expect(created.structuredContent).toMatchObject({ state: "running", checkouts: [{ branch: "main" }] });
});
afterAll(() => Promise.all([client.close(), git.close()]));

test("a delegated task ends with an answer and a diff, and can be followed up", async () => {
  expect(await texts("get_diff")).toEqual(["[Nothing has changed.]"]);
  const prompt = script(
    { run: "echo more >> README.md; printf PNG > /artifacts/shot.png" },
    { say: "I added a line." },
  );
  const task = await data("delegate_task", { prompt, waitMs: 0 });
  const { session, turn } = task;
  expect(task.status).toMatch(/queued|running/);
  await expect
    .poll(() => data("get_task", { session, turn }))
    .toMatchObject({ status: "done", text: "I added a line.", task: task.task, usage: { outputTokens: 20 } });
  expect(await texts("get_diff")).toEqual([containing("\n+more\n")]);
  expect(await texts("get_diff", { task: task.task })).toEqual(await texts("get_diff"));
  const shot = await call("get_artifacts", { sandbox: undefined, task: task.task, path: "shot.png" });
  expect(shot.content).toEqual([{ type: "image", mimeType: "image/png", data: btoa("PNG") }]);
  expect((await paddock.listTasks()).items).toMatchObject([{ id: task.task, status: "done" }]);

  const { step, reached, go } = pause();
  const followUp = script(step);
  await data("allow_hosts", { hosts: ["docs.test"] });
  const narrow = await connect(new Client({ name: "narrow", version: "1" }), { sandbox: "tools" });
  onTestFinished(() => narrow.close());
  const ask = async (name, input) =>
    (await narrow.callTool({ name, arguments: { sandbox: "tools", ...input } })).structuredContent;
  const next = await ask("delegate_task", { prompt: followUp, session, waitMs: 50 });
  expect(next.status).toMatch(/queued|running/);
  await reached;
  expect(callWith(followUp).body).toContain(prompt);
  expect(callWith(followUp).heard.at(-1).text).toMatch(/The sandbox has changed.*docs\.test/s);
  expect(await ask("cancel_task", { session, turn: next.turn })).toMatchObject({ status: "cancelled" });
  expect([(await sandbox.get()).state, (await sandbox.getSession({ session })).status]).toEqual(["running", "idle"]);
  go();
});

test("with a check a task works in a copy of the sandbox, and can be delivered as a pull request", async () => {
  const prompt = script({ run: "echo new > made" }, { say: "I made it." });
  const fields = { prompt, agent: "codex", check: { command: "test -f made" } };
  const { task } = await data("delegate_task", { ...fields, waitMs: 0 });
  await expect
    .poll(() => data("get_task", { task }), { timeout: 120_000 })
    .toMatchObject({
      status: "done",
      text: "I made it.",
      baseline: { passed: false },
      check: { passed: true },
    });
  await data("deliver_task", { sandbox: undefined, task, deliver: "pull_request", waitMs: 0 });
  await expect
    .poll(() => data("get_task", { task }), { timeout: 120_000 })
    .toMatchObject({ status: "done", delivery: { pullRequest: { number: 1 } } });
  expect(await texts("get_diff", { task })).toEqual([containing("\n+new\n")]);
  expect(await sandbox.sh("ls")).toBe("README.md");
  await paddock.deleteTask({ id: task });
});

test("a command reports its true outcome, and says when its output was cut", async () => {
  const run = (command, more) => data("run_command", { command, ...more });
  expect(await run("cat; whoami >&2; exit 3", { stdin: "in" })).toMatchObject({
    exitCode: 3,
    stdout: "in",
    stderr: "agent\n",
  });
  expect(await run("sleep 60", { timeoutMs: 100 })).toMatchObject({ outcome: "timed_out", exitCode: null });
  const long = await run("seq 100000");
  expect(long).toMatchObject({ truncated: true, stdout: containing("100000") });
  expect(long.stdout.length).toBeLessThan(limits.toolResultBytes);
});

test("a command that outlasts the wait gives a handle, and none of its output is lost or repeated", async () => {
  const command = "echo one; until [ -e /tmp/go ]; do sleep 0.1; done; seq 100000; echo two >&2; exit 3";
  const first = await data("run_command", { command, waitMs: 1000 });
  expect(first).toMatchObject({ outcome: "running", exitCode: null, stdout: "one\n" });
  const handle = { process: first.process, cursor: first.cursor };
  expect(await data("get_command", { ...handle, waitMs: 0 })).toMatchObject({
    ...handle,
    outcome: "running",
    stdout: "",
  });
  await sandbox.sh("touch /tmp/go");
  expect(await data("get_command", handle)).toMatchObject({
    outcome: "exited",
    exitCode: 3,
    stdout: expect.stringMatching(/^1\n2\n.*bytes omitted.*\n100000\n$/s),
    stderr: "two\n",
    truncated: true,
  });
});

test("a command that nobody is reading runs on, and can be stopped", async () => {
  const command = "sleep 1; seq 2000000; touch /tmp/written; sleep 300";
  const { process } = await data("run_command", { command, waitMs: 0 });
  await sandbox.sh("until [ -e /tmp/written ]; do sleep 0.1; done", { timeoutMs: 40_000 });
  expect(await data("stop_command", { process })).toMatchObject({ outcome: "signalled" });
  expect(await data("get_command", { process })).toMatchObject({ truncated: true, stdout: containing("2000000") });
});

test("a recursive list has the project's files, and not git's or those of its dependencies", async () => {
  await sandbox.sh("mkdir -p /workspace/node_modules/left && touch /workspace/node_modules/left/out.js");
  const paths = async (input) =>
    (await data("list_files", { recursive: true, ...input })).items.map(({ path }) => path);
  expect(await paths()).toEqual(["/workspace/README.md", "/workspace/node_modules"]);
  expect(await paths({ path: "node_modules" })).toContain("/workspace/node_modules/left/out.js");
  await sandbox.sh("rm -r node_modules");
});

test("a client that asks for progress gets it during a long call", async () => {
  const command = "until [ -e /tmp/heard ]; do sleep 0.1; done";
  const onprogress = () => sandbox.sh("touch /tmp/heard");
  const result = await client.callTool(
    { name: "run_command", arguments: { sandbox: "tools", command } },
    { onprogress },
  );
  expect(result.structuredContent.exitCode).toBe(0);
});

test("files are written, found and read, a long one in parts that add up", async () => {
  const content = Array.from({ length: 10_000 }, (_, line) => `línea ${line}\n`).join("");
  await call("write_file", { path: "notes/long.txt", content });
  expect((await data("list_files", { path: "notes" })).items).toMatchObject([{ path: "/workspace/notes/long.txt" }]);
  expect((await data("search_files", { pattern: "línea 9999" })).items).toMatchObject([{ line: 10_000 }]);

  const [first, note] = await texts("read_file", { path: "notes/long.txt" });
  const [rest] = await texts("read_file", {
    path: "notes/long.txt",
    startLine: Number(/startLine (\d+)/.exec(note)[1]),
  });
  expect(first + rest).toBe(content);
  await sandbox.sh("git add notes");
  expect((await texts("get_diff"))[1]).toMatch(/^\[Cut at/);

  expect(await codeOf("read_file", { path: "missing" })).toBe("not_found");
  expect(await codeOf("read_file", { path: "../etc/passwd" })).toBe("path_escape");
  expect(await codeOf("read_file", { path: ".git/index" })).toBe("unsupported");
});

test("an edit changes one passage, and keeps a BOM, CRLF and bytes that are not UTF-8", async () => {
  const bytes = (middle) => Buffer.from(`\xef\xbb\xbfcaf\xe9\r\n${middle}\r\nx x\r\n`, "latin1");
  await sandbox.writeFile({ path: "dos.txt", body: bytes("one\r\ntwo") });
  const edit = (oldText, path = "dos.txt") => codeOf("edit_file", { path, oldText, newText: "$&\n2" });
  expect([await edit("absent"), await edit("x"), await edit("one\ntwo")]).toEqual(["conflict", "conflict", undefined]);
  expect(Buffer.from(await (await sandbox.readFile({ path: "dos.txt" })).arrayBuffer())).toEqual(bytes("$&\r\n2"));

  await sandbox.sh(`truncate -s ${limits.toolEditBytes + 1} big`);
  expect(await edit("x", "big")).toBe("too_large");
});

test("a deleted sandbox is gone", async () => {
  await call("delete_sandbox");
  expect((await client.callTool({ name: "list_sandboxes" })).structuredContent).toEqual({ items: [] });
});

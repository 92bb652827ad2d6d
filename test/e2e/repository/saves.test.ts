import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { beforeAll, expect, test } from "vitest";
import { createClient } from "../../../src/client/client.ts";
import { ownerWithModel } from "../support/agents.ts";
import { platform } from "../support/paddock.ts";
import { useHosts } from "./support.ts";

const { paddock, script, callWith } = await ownerWithModel();
const { host } = await useHosts(paddock);
const { token } = await paddock.createToken({ readOnly: true });
let sandbox, reader;

const diffOf = async (client, comparison) => (await client.diff(comparison)).text();
const crash = async () => {
  await sandbox.killContainer();
  await expect.poll(async () => (await sandbox.get()).state).toBe("sleeping");
};

beforeAll(async () => {
  await host.create("acme/app", { "src/a.txt": "a\n" });
  await host.create("acme/docs");
  sandbox = await paddock.create({ repo: { url: "acme/app", install: false, warmStart: false }, autosave: false });
  reader = createClient({ url: platform.url, token }).sandbox(sandbox.id);
});

test("a clone whose save fails says so, and stays", async () => {
  await sandbox.snapshots("fail");
  const failure = await sandbox.addCheckout({ url: "acme/docs", path: "docs", install: false }).catch((error) => error);
  await sandbox.snapshots("work");
  expect(failure).toMatchObject({ code: "save_failed", message: expect.stringMatching(/docs.*not be saved/) });
  expect((await sandbox.listCheckouts()).items).toHaveLength(2);
});

test("a sleeping sandbox gives each checkout's diff and status to any caller, and sleeps on", async () => {
  await sandbox.sh("echo b >> src/a.txt; head -c 999 /dev/urandom > b.bin; echo c > docs/c.txt");
  const read = (client) =>
    Promise.all([undefined, "src", "docs"].flatMap((path) => [diffOf(client, { path }), client.gitStatus({ path })]));
  const awake = await read(sandbox);
  await sandbox.sleep();
  expect(await read(reader)).toEqual(awake);
  expect(await read(sandbox)).toEqual(awake);
  expect(await diffOf(reader, { base: awake[1].base })).toBe(awake[0]);
  await expect(reader.diff({ base: "origin/main" })).rejects.toMatchObject({ code: "forbidden" });
  expect(await sandbox.containers()).toEqual([]);

  expect(await diffOf(sandbox, { base: "origin/main" })).toBe(awake[0]);
});

test("after a rollback and a crash, the diff is that of the disk which comes back", async () => {
  const before = await diffOf(sandbox);
  const { id: checkpoint } = await sandbox.createCheckpoint();
  await sandbox.sh("echo later > later.txt");
  await sandbox.rollBack({ checkpoint });
  await sandbox.sh("echo unsaved > unsaved.txt");
  await crash();
  expect(await diffOf(reader)).toBe(before);
  expect(await sandbox.containers()).toEqual([]);
});

test("a worktree that a crash took back is made again, from the same checkout, and its agent is told", async () => {
  await sandbox.wake();
  await sandbox.snapshots("fail");
  const { id: session, cwd } = await sandbox.createSession({ agent: "codex", cwd: "docs", worktree: true });
  await crash();
  await sandbox.snapshots("work");
  await expect(sandbox.gitPush({ path: cwd })).rejects.toMatchObject({ code: "not_found" });

  const prompt = script({ run: "cp README.md copy.md" });
  expect(await sandbox.submitTurn({ session, prompt, wait: true })).toMatchObject({ status: "done" });
  expect(callWith(prompt).body).toMatch(/worktree.*was lost/);
  expect(await sandbox.gitStatus({ path: cwd })).toMatchObject({
    branch: `paddock/${session}`,
    files: [{ path: "copy.md" }],
  });
});

test("a checkout whose diff cannot be made does not stop a save, or the diff of another", async () => {
  await sandbox.sh("rm -r docs/.git");
  await sandbox.sleep();
  expect(await diffOf(reader)).toContain("+++ b/src/a.txt");
  await expect(reader.diff({ path: "docs" })).rejects.toMatchObject({ code: "forbidden" });
});

test("over MCP, a task in a sandbox with no repository has a diff of what it made, committed or not", async () => {
  const mcp = new Client({ name: "test", version: "1" });
  const headers = { authorization: `Bearer ${(await paddock.createToken()).token}` };
  await mcp.connect(new StreamableHTTPClientTransport(new URL("/mcp", platform.url), { requestInit: { headers } }));
  const call = (name, input) => mcp.callTool({ name, arguments: { sandbox: "blank", ...input } });
  const diff = async () => (await call("get_diff")).content[0].text;
  await mcp.callTool({ name: "create_sandbox", arguments: { name: "blank" } });
  const commit = "git init -q; git add -A; git -c user.name=a -c user.email=a@a.test commit -qm Hi";
  for (const run of ["echo hi > hi.txt", commit, "true"]) {
    const { session, turn } = (await call("delegate_task", { agent: "codex", prompt: script({ run }) }))
      .structuredContent;
    await expect.poll(async () => (await call("get_task", { session, turn })).structuredContent.status).toBe("done");
    expect(await diff()).toContain("+++ b/hi.txt");
    if (run === commit) {
      await paddock.sandbox("blank").sleep();
      expect(await diff()).toContain("+++ b/hi.txt");
      expect((await paddock.sandbox("blank").get()).state).toBe("sleeping");
    }
  }
  await mcp.close();
});

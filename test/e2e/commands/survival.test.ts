import { expect, test } from "vitest";
import { limits } from "../../../src/protocol/limits/index.ts";
import { newOwner } from "../support/paddock.ts";
import { all, countOf, lines, serverOn, textOf, untilExists } from "./support.ts";
import { attach } from "./terminal-client.ts";

const paddock = newOwner();
const idleTimeoutMs = limits.minIdleTimeoutMs;

const stateOf = async (sandbox) => (await sandbox.get()).state;
const logOf = async (sandbox, id) => textOf((await sandbox.readProcessLogs({ id })).items);

test.concurrent("processes outlive an object reset, and a sleep ends them with their logs kept", async ({ expect }) => {
  const sandbox = await paddock.create();
  const serving = { command: `seq 100000; ${serverOn(4300)}`, keepAwakeMs: 0, idempotencyKey: "server" };
  const server = await sandbox.startProcess(serving);
  await sandbox.waitForPort({ port: 4300 });
  const other = await sandbox.startProcess({ command: "sleep 300" });
  await sandbox.killProcess({ id: other.id });
  const command = `echo ran >> once; echo before; ${untilExists("go")}; echo after; exit 7`;
  const stream = await sandbox.execStream({ command });
  const [{ value: started }, { value: first }] = [await stream.next(), await stream.next()];
  const { id } = started.process;
  const flood = await sandbox.execStream({ command: `${untilExists("go")}; head -c 20M /dev/zero` });
  const flooding = (await flood.next()).value.process;
  const buffered = sandbox.exec({ command: `sleep 307 & ${untilExists("go")}; exit 7` }).catch((error) => error);
  await expect.poll(() => countOf(sandbox, "sleep 307")).toBe(1);

  await sandbox.resetObject();
  expect(await buffered).toMatchObject({ code: "interrupted" });
  await expect(all(stream)).rejects.toThrow();
  expect(await sandbox.startProcess(serving)).toEqual(server);
  await sandbox.sh("touch go");
  expect(await all(sandbox.followProcessLogs({ id, after: first.cursor }))).toMatchObject([
    { type: "started" },
    { data: "after\n" },
    { type: "ended", exitCode: 7 },
  ]);
  expect(await sandbox.waitForProcess({ id: flooding.id })).toMatchObject({ exitCode: 0 });
  expect(await sandbox.sh(`cat once; kill -0 ${server.pid}`)).toBe("ran");
  await sandbox.waitForPort({ port: 4300, process: server.id, timeoutMs: 0 });

  // A follower does not keep it awake.
  const following = all(sandbox.followProcessLogs({ id: server.id, tailBytes: 0 }));
  await sandbox.update({ idleTimeoutMs });
  expect((await following).at(-1)).toEqual({ type: "ended", outcome: "slept", exitCode: null });
  expect(await sandbox.getProcess({ id: server.id })).toMatchObject({ state: "ended", outcome: "slept" });
  expect((await logOf(sandbox, server.id)) === lines(100_000).slice(-limits.storedLogBytes)).toBe(true);
  await expect(sandbox.readProcessLogs({ id: server.id, after: 0 })).rejects.toMatchObject({ code: "cursor_expired" });
  expect(await logOf(sandbox, id)).toBe("before\nafter\n");
  expect(await sandbox.listTerminals()).toEqual({ items: [] });
  expect(await sandbox.killProcess({ id: server.id })).toMatchObject({ outcome: "slept" });
  expect(await stateOf(sandbox)).toBe("sleeping");
  const endings = (await sandbox.pastEvents()).filter(({ type }) => type === "process.ended");
  expect(endings).toHaveLength(4);
});

test.concurrent("a process holds its sandbox awake, but only for the stated time", async ({ expect }) => {
  const sandbox = await paddock.create({ idleTimeoutMs });
  const server = await sandbox.startProcess({ command: "sleep 300", keepAwakeMs: 1000 });
  const job = await sandbox.startProcess({ command: `sleep ${idleTimeoutMs / 1000 + 2}; echo finished` });
  await sandbox.resetObject();
  await expect.poll(() => stateOf(sandbox)).toBe("sleeping");
  expect((await sandbox.listProcesses()).items).toMatchObject([
    { id: job.id, outcome: "exited", exitCode: 0 },
    { id: server.id, outcome: "slept" },
  ]);
  expect(await logOf(sandbox, job.id)).toBe("finished\n");
});

test.concurrent("a terminal holds its sandbox awake while a client is attached", async ({ expect }) => {
  const sandbox = await paddock.create({ idleTimeoutMs });
  const { id } = await sandbox.createTerminal({ command: `sleep ${idleTimeoutMs / 1000 + 2}; echo awake; cat` });
  const client = await attach(paddock, sandbox, id);
  await expect.poll(() => client.screen()).toContain("awake");
  client.socket.close();
  await expect.poll(() => stateOf(sandbox)).toBe("sleeping");
  await expect(attach(paddock, sandbox, id)).rejects.toMatchObject({ code: "not_found" });
  expect(await stateOf(sandbox)).toBe("sleeping");
});

test("after a crash a process is lost, never exited, and its log can be read without a wake", async () => {
  const sandbox = await paddock.create();
  const { id } = await sandbox.startProcess({ command: "echo last words; sleep 300" });
  await expect.poll(() => logOf(sandbox, id)).toBe("last words\n");
  // Logs are copied whenever any process ends.
  await sandbox.waitForProcess({ id: (await sandbox.startProcess({ command: "true" })).id });
  const stream = await sandbox.execStream({ command: "sleep 300; exit 7" });
  const terminal = await attach(paddock, sandbox, (await sandbox.createTerminal()).id);

  await sandbox.killContainer();
  expect((await all(stream)).at(-1)).toEqual({ type: "ended", outcome: "lost", exitCode: null });
  expect(await sandbox.waitForProcess({ id })).toMatchObject({ outcome: "lost", exitCode: null });
  expect(await logOf(sandbox, id)).toBe("last words\n");
  await terminal.closed;
  expect(terminal.notices).toEqual([{ type: "ready", truncated: false, cols: 80, rows: 24 }]);
  expect(await stateOf(sandbox)).toBe("sleeping");
});

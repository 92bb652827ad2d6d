import { afterEach, beforeAll, expect, test } from "vitest";
import { limits } from "../../../src/protocol/limits/index.ts";
import { newOwner } from "../support/paddock.ts";
import { countOf, lines } from "./support.ts";
import { attach } from "./terminal-client.ts";

const paddock = newOwner();
let sandbox;

beforeAll(async () => {
  sandbox = await paddock.create();
});

afterEach(async () => {
  for (const { id } of (await sandbox.listTerminals()).items) await sandbox.deleteTerminal({ id });
});

async function open(request, options) {
  const { id } = await sandbox.createTerminal(request);
  return { id, ...(await attach(paddock, sandbox, id, options)) };
}

const screenOf = (client) => expect.poll(client.screen, { interval: 20 });

test("a terminal is a real one, runs as the agent with no privilege, and reports how its shell ended", async () => {
  const client = await open({ cols: 100, rows: 30 }, { protocols: ["paddock"] });
  client.type("echo $(id -un) $PWD $TERM $(stty size < /dev/tty) $(grep -E 'CapBnd|NoNewPrivs' /proc/self/status)\r");
  await screenOf(client).toContain("agent /workspace xterm-256color 30 100 CapBnd: 0000000000000000 NoNewPrivs: 1");

  client.tell({ type: "resize", cols: 120, rows: 40 });
  client.tell({ type: "input", data: 'until [ "$(stty size)" = "40 120" ]; do :; done; echo size $(stty size)\r' });
  await screenOf(client).toContain("size 40 120");
  expect(await sandbox.resizeTerminal({ id: client.id, cols: 50, rows: 10 })).toMatchObject({ cols: 50, clients: 1 });
  client.type("echo size $(stty size); sleep 308\r");
  await screenOf(client).toContain("size 10 50");

  await expect.poll(() => countOf(sandbox, "sleep 308")).toBe(1);
  client.type("\x03");
  await expect.poll(() => countOf(sandbox, "sleep 308")).toBe(0);
  client.type("nohup sleep 309 > /dev/null & exit 3\r");
  expect(await client.closed).toBe(1000);
  expect(client.notices.at(-1)).toEqual({ type: "ended", outcome: "exited", exitCode: 3 });
});

test("a client that attaches again, even after an object reset, gets the scrollback and the same shell", async () => {
  const first = await open();
  first.type("kept=$((6 * 7)); echo €$kept\r");
  await screenOf(first).toContain("€42");
  await sandbox.resetObject();
  first.socket.close();

  const [second, third] = [await attach(paddock, sandbox, first.id), await attach(paddock, sandbox, first.id)];
  expect(second.screen()).toContain("€42");
  second.type("echo still $kept\r");
  await screenOf(third).toContain("still 42");
});

test("all of a program's output arrives before its end, and the scrollback keeps the last of it", async () => {
  const client = await open({ command: "stty -echo; echo ready; read; seq 200000" });
  await screenOf(client).toContain("ready");
  client.type("\r");
  await client.closed;
  expect(client.screen().replaceAll("\r\n", "\n") === `ready\n${lines(200_000)}`).toBe(true);

  const late = await attach(paddock, sandbox, client.id);
  await late.closed;
  expect(late.notices).toMatchObject([{ type: "ready" }, { type: "ended", exitCode: 0 }]);
  expect(late.screen().endsWith(client.screen().slice(-limits.scrollbackBytes))).toBe(true);

  await sandbox.resizeTerminal({ id: client.id, cols: 40, rows: 10 });
  const resized = await attach(paddock, sandbox, client.id);
  expect(resized.notices[0]).toEqual({ type: "ready", truncated: true, cols: 40, rows: 10 });
  expect(resized.screen()).toContain("199999\r\n200000\r\n");
  expect(resized.screen().length).toBeLessThan(limits.scrollbackBytes);
});

test("a client that stops reading holds up no other, and is dropped once it is too far behind", async () => {
  const stalled = await open({ command: "echo ready; read; cat /dev/zero" });
  stalled.socket.pause();
  const reader = await attach(paddock, sandbox, stalled.id);
  reader.socket.removeAllListeners("message");
  reader.type("\r");
  await expect.poll(async () => (await sandbox.listTerminals()).items[0].clients).toBe(1);
  reader.type("\x03");
  stalled.socket.resume();
  expect([await stalled.closed, stalled.notices.at(-1).error.code]).toEqual([1008, "limit_exceeded"]);
  expect(await reader.closed).toBe(1000);
});

test("another Worker attaches through its binding's fetch", async () => {
  const client = await open({ argv: ["rev"] }, { headers: { "test-binding-owner": paddock.owner } });
  client.type("abc\r");
  await screenOf(client).toContain("cba");
});

test("a large paste arrives whole", async () => {
  const client = await open({ command: "stty raw -echo; echo ready; head -c 500000 | wc -c" });
  await screenOf(client).toContain("ready");
  client.type("x".repeat(500_000));
  await screenOf(client).toContain("500000");
});

test("deleting a terminal ends all that was started in it", async () => {
  const client = await open({ command: "setsid nohup sleep 310 & sleep 310" });
  await expect.poll(() => countOf(sandbox, "sleep 310")).toBe(2);
  await sandbox.deleteTerminal({ id: client.id });
  expect(await countOf(sandbox, "sleep 310")).toBe(0);
  await client.closed;
  await expect(attach(paddock, sandbox, client.id)).rejects.toMatchObject({ code: "not_found" });
});

test("a terminal that cannot start, and a request that is no WebSocket, each get a clear error", async () => {
  await expect(sandbox.createTerminal({ argv: ["nope"] })).rejects.toMatchObject({ code: "program_not_found" });
  await expect(sandbox.createTerminal({ cwd: "nope" })).rejects.toMatchObject({ code: "cwd_not_found" });
  expect(await sandbox.listTerminals()).toEqual({ items: [] });
  const { id } = await (await sandbox.rpc("createTerminal")).json();
  await expect(sandbox.attachTerminal({ id })).rejects.toMatchObject({ code: "invalid_argument" });
});

test("a client that breaks the protocol or a limit is dropped with the reason, and the terminal runs on", async () => {
  const first = await open({ command: "stty raw -echo; echo ready; sleep 300" });
  await screenOf(first).toContain("ready");
  first.socket.send("ls\r");
  expect([await first.closed, first.notices.at(-1).error.code]).toEqual([1008, "invalid_argument"]);

  const second = await attach(paddock, sandbox, first.id);
  second.type("x".repeat(limits.terminalMessageBytes + 1));
  expect([await second.closed, second.notices.at(-1).error.code]).toEqual([1009, "too_large"]);

  const third = await attach(paddock, sandbox, first.id);
  for (let sent = 0; sent <= limits.stdinBytes + 2 ** 20; sent += 2 ** 19) third.type("x".repeat(2 ** 19));
  expect([await third.closed, third.notices.at(-1).error.code]).toEqual([1008, "limit_exceeded"]);
  expect((await sandbox.listTerminals()).items).toMatchObject([{ state: "running", clients: 0 }]);
});

test("one terminal or client too many is refused, and a terminal that has ended makes way", async () => {
  const client = await open({ argv: ["cat"] });
  for (let count = 1; count < limits.terminalClients; count++) await attach(paddock, sandbox, client.id);
  await expect(attach(paddock, sandbox, client.id)).rejects.toMatchObject({ code: "limit_exceeded" });
  for (let count = 1; count < limits.terminals; count++) await sandbox.createTerminal({ argv: ["cat"] });
  await expect(sandbox.createTerminal()).rejects.toMatchObject({ code: "limit_exceeded" });
  client.type("\x04");
  await client.closed;
  expect(await sandbox.createTerminal()).toMatchObject({ state: "running", command: "bash" });
});

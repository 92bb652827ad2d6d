import { once } from "node:events";
import { finished } from "node:stream/promises";
import { setTimeout as delay } from "node:timers/promises";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { beforeAll, expect, test } from "vitest";
import { createClient } from "../../src/client/client.ts";
import { sandboxRoutes } from "../../src/protocol/api/index.ts";
import { limits } from "../../src/protocol/limits/index.ts";
import { attach } from "./commands/terminal-client.ts";
import { ask, at, bare, open, openSocket, startApp, visit } from "./previews/support.ts";
import { ownerWithModel, pause } from "./support/agents.ts";
import { furnish, sendRaw } from "./support/inputs.ts";
import { platform } from "./support/paddock.ts";

const { paddock, script } = await ownerWithModel();
let sandbox;
let inputFor;

beforeAll(async () => {
  sandbox = await paddock.create({ env: { API_KEY: "made-up-value" } });
  inputFor = await furnish(sandbox);
  await startApp(sandbox, 3000);
});

async function newToken(request = {}, maker = paddock) {
  const { id, token } = await maker.createToken(request);
  const client = createClient({ url: platform.url, token, retries: 0 });
  return { id, token, client, sandbox: client.sandbox(sandbox.id), headers: { authorization: `Bearer ${token}` } };
}

const failureOf = (promise) =>
  promise.then(
    () => "it ended as if all were well",
    (error) => error.code ?? error.message,
  );
const drain = async (events) => failureOf(Array.fromAsync(await events));

test("all that a token has open closes when its maker is revoked, and the work goes on", async () => {
  const maker = await newToken();
  const { sandbox: as, headers } = await newToken({}, maker.client);
  const { id: process } = await sandbox.startProcess({ command: "sleep 300" });
  const { id: terminal } = await sandbox.createTerminal();
  const { id: session } = await sandbox.createSession({ agent: "claude" });
  const { step, reached, go } = pause();
  const { id: task } = await sandbox.createTaskInPlace({ session, prompt: script(step) });
  await reached;
  const [{ id: turn }] = (await sandbox.listTurns({ session })).items;
  await sandbox.sh("truncate -s 1G /workspace/large; mkdir -p heavy; ln large heavy/large");

  const { ticket } = await as.createTerminalTicket({ id: terminal });
  const spared = await attach(paddock, sandbox, terminal, { headers: (await newToken()).headers });
  const sockets = [
    await attach(paddock, sandbox, terminal, { headers }),
    await attach(paddock, sandbox, terminal, { headers: {}, protocols: ["paddock", `bearer.${ticket}`] }),
  ];
  const mcp = new Client({ name: "test", version: "1" });
  await mcp.connect(new StreamableHTTPClientTransport(new URL("/mcp", platform.url), { requestInit: { headers } }));
  const tool = async (name, input) =>
    (await mcp.callTool({ name, arguments: { sandbox: sandbox.id, ...input } })).structuredContent.error?.code;
  const downloads = [await as.readFile({ path: "large" }), await as.downloadFolder({ path: "heavy" })];
  expect(downloads[0].headers.get("content-length")).toBe(String(2 ** 30));
  const preview = await as.createPreview({ port: 3000, public: true });
  const [stream, socket] = [await open(bare(preview, "/stream")), await openSocket(bare(preview, "/socket"))];
  const visitsEnded = Promise.allSettled([finished(stream.resume()), once(socket, "close")]);
  const waits = {
    events: drain(as.events()),
    followProcessLogs: drain(as.followProcessLogs({ id: process })),
    watchFiles: drain(as.watchFiles()),
    execStream: drain(as.execStream({ command: "sleep 300" })),
    exec: failureOf(as.exec({ command: "sleep 20" })),
    waitForProcess: failureOf(as.waitForProcess({ id: process })),
    getTurn: failureOf(as.getTurn({ session, turn, wait: true })),
    get_task: tool("get_task", { session, turn }),
    get_command: tool("get_command", { process }),
  };
  const streaming = Object.keys(sandboxRoutes).filter((name) => sandboxRoutes[name].reply === "events");
  expect(Object.keys(waits)).toEqual(expect.arrayContaining(streaming));
  await delay(2000);

  await paddock.revokeToken({ id: maker.id });
  for (const [name, wait] of Object.entries(waits)) expect(await wait, name).toBe("unauthorized");
  for (const { closed, notices } of sockets) {
    expect(await closed).toBe(1008);
    expect(notices.at(-1)).toMatchObject({ error: { code: "unauthorized" } });
  }
  for (const { body } of downloads) await expect(body.pipeTo(new WritableStream())).rejects.toThrow();
  await visitsEnded;
  expect((await visit(preview.url)).status).toBe(404);

  spared.type("echo still$((1 + 1))\r");
  await expect.poll(spared.screen).toContain("still2");
  // Before the turn ends, or the save that follows it would have to read them.
  await sandbox.sh("rm -r large heavy");
  go();
  await expect.poll(async () => (await paddock.getTask({ id: task })).status).toBe("done");
  await Promise.all([mcp.close(), sandbox.deleteTerminal({ id: terminal })]);
});

test("a terminal's socket, and a link that the token was shown, close when the token expires", async () => {
  const { id: terminal } = await sandbox.createTerminal();
  const preview = await sandbox.createPreview({ port: 3000 });
  const brief = await newToken({ sandbox: sandbox.id, expiresInMs: 6000 });
  const { closed } = await attach(paddock, sandbox, terminal, { headers: brief.headers });
  const shown = (await brief.sandbox.listPreviews()).items.find(({ id }) => id === preview.id);
  const [theirs, mine] = [await openSocket(at(shown, "/socket")), await openSocket(at(preview, "/socket"))];
  expect((await Promise.all([closed, once(theirs, "close")]))[0]).toBe(1008);
  expect(`${await ask(mine, "still here")}`).toBe("still here");
  mine.close();
});

test("a token's downloads arrive whole", async () => {
  const { sandbox: as } = await newToken({ readOnly: true });
  await sandbox.sh("head -c 20000000 /dev/urandom > folder/noise");
  expect((await (await as.readFile({ path: "folder/noise" })).bytes()).length).toBe(20_000_000);
  expect((await (await as.downloadFolder({ path: "folder" })).bytes()).length).toBeGreaterThan(20_000_000);
  await sandbox.sh("rm folder/noise; echo changed > file");
  expect(await (await as.diff()).text()).toContain("+changed");
});

test("an oversized request gets its refusal, and not a broken connection", async () => {
  const env = Object.fromEntries(Array.from({ length: 150_000 }, (_, index) => [`V${index}`, "x".repeat(70)]));
  await expect(sandbox.exec({ command: "true", env })).rejects.toMatchObject({ code: "too_large" });
  await expect(sandbox.update({ env })).rejects.toMatchObject({ code: "too_large" });
  expect(await sandbox.sh("wc -c", { stdin: "x".repeat(limits.stdinBytes) })).toBe(String(limits.stdinBytes));
});

test("a reader and a stranger neither keep a sandbox awake nor wake it, by any route", async () => {
  for (const { id } of (await sandbox.listProcesses({ state: "running" })).items) await sandbox.killProcess({ id });
  const { token, sandbox: reader } = await newToken({ readOnly: true });
  const preview = await sandbox.createPreview({ port: 3000, public: true });
  const [stream, socket] = [await open(bare(preview, "/stream")), await openSocket(bare(preview, "/socket"))];
  const visitsEnded = Promise.allSettled([finished(stream.resume()), once(socket, "close")]);
  expect(await (await reader.readFile({ path: "file" })).text()).toBe("changed\n");

  async function tryEverything() {
    await visit(preview.url).catch(() => "the sleep may cut a visit");
    for (const [name, route] of Object.entries(sandboxRoutes).filter(([, { method }]) => method === "GET")) {
      const { status, text } = await sendRaw(paddock, route, inputFor(route), { sandbox: sandbox.id, token });
      expect(status, `${name}: ${text}`).not.toBe(500);
    }
    return (await sandbox.get()).state;
  }
  await sandbox.update({ idleTimeoutMs: limits.minIdleTimeoutMs });
  await expect.poll(tryEverything).toBe("sleeping");
  await visitsEnded;
  // A sandbox is recorded as asleep just before its container is ended.
  await expect.poll(sandbox.containers).toEqual([]);
  expect(await tryEverything()).toBe("sleeping");
  expect(await sandbox.containers()).toEqual([]);
  await expect(reader.readFile({ path: "file" })).rejects.toMatchObject({ code: "forbidden" });
  expect((await visit(preview.url)).status).toBe(503);
  expect((await reader.get()).env).toEqual({ API_KEY: "[hidden]" });
});

test("a sandbox's token takes checkpoints from a share of its own", async () => {
  const own = await paddock.create();
  const { token } = await paddock.createToken({ sandbox: own.id });
  const { id } = await createClient({ url: platform.url, token }).sandbox(own.id).createCheckpoint();
  expect(await paddock.act("checkpointShare", { owner: paddock.owner, id })).toBe(own.id);
});

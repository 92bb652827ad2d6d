import { randomBytes, randomUUID } from "node:crypto";
import { on, once } from "node:events";
import { appendFileSync, mkdirSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { gunzipSync, gzipSync } from "node:zlib";
import { CONTAINER_SESSION_PATH } from "agents/harness/container/daemon";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { WebSocket } from "ws";
import { AgentSession } from "../../../daemon/agents/agent-session.ts";
import { newIdleAgents } from "../../../daemon/agents/agent-supervisor.ts";
import { ConversationCopy } from "../../../daemon/agents/conversation-copy.ts";
import { mountAgents } from "../../../daemon/agents/mount.ts";
import { Routes } from "../../../daemon/routes.ts";
import { createDaemonServer } from "../../../daemon/server.ts";
import { Writers } from "../../../daemon/writers.ts";
import { DAEMON_TOKEN_HEADER } from "../../../src/protocol/daemon/control.ts";
import { limits } from "../../../src/protocol/limits/index.ts";
import { withRunHeader } from "../../../src/protocol/run-header.ts";
import { listen } from "../files/support.ts";
import { agents, homes, SUMMARY } from "./stand-ins.ts";

vi.mock("../../../daemon/launch/launch.ts", () => import("./stand-ins.ts"));
vi.mock("../../../daemon/agents/adapters.ts", () => import("./stand-ins.ts"));

mkdirSync(`${homes}/agent`);
afterAll(() => rmSync(homes, { recursive: true }));

const header = { agent: "claude", cwd: "/workspace", mode: "build", approvals: "never", requestTimeoutMs: 60_000 };
const daemon = { activity: { hold: () => () => {}, writers: new Writers() }, environment: { variables: () => ({}) } };
const never = () => new Promise(() => {});

/** `stored` is the conversation as the sandbox's object would have it. */
function newSession(stored = []) {
  const session = new AgentSession({ ...daemon, idle: newIdleAgents() });
  session.loadConversation({ entries: [...stored], offset: 0, isLast: true });
  function emit({ value: { type, entry, index, replaces } }) {
    if (type === "conversation" && replaces && index === 0) stored.length = 0;
    if (type === "conversation") stored.push(entry);
  }
  const opened = session.open({ session: randomUUID(), emit });
  onTestFinished(() => opened.close());
  async function run(prompt, images = []) {
    session.images = [...images];
    const input = withRunHeader({ ...header, images: images.length }, prompt);
    return JSON.parse((await opened.run({ operationId: prompt, input, signal: new AbortController().signal })).text);
  }
  return { session, run, stored };
}

function useFakeTimeouts() {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
}

/** Unlike `expect.poll`, it leaves fake timers alone. */
async function until(condition) {
  while (!condition()) await delay(5);
}

test("an idle CLI is ended once it has no task, and the next turn has its context", async () => {
  useFakeTimeouts();
  const { session, run } = newSession();
  await run("one");
  const agent = agents.at(-1);
  await vi.advanceTimersByTimeAsync(limits.warmAgentMs - 1);
  expect(session.supervisor.current).toBeDefined();

  agent.tasks = vi
    .fn()
    .mockResolvedValueOnce([{ id: "server" }])
    .mockResolvedValue([]);
  await vi.advanceTimersByTimeAsync(1);
  expect([agent.tasks.mock.calls.length, session.supervisor.current?.alive]).toEqual([1, true]);
  await vi.advanceTimersByTimeAsync(limits.warmAgentMs);
  await until(() => !agent.running);
  expect(await run("two")).toMatchObject({ status: "done", text: "one\n" });
});

test("an idle CLI that does not answer is ended too", async () => {
  useFakeTimeouts();
  const { session, run } = newSession();
  await run("one");
  agents.at(-1).tasks = never;
  await vi.advanceTimersByTimeAsync(limits.warmAgentMs + 20_000);
  expect(session.supervisor.current).toBeUndefined();
});

test("a turn can be cancelled while its CLI leaves a question unanswered", async () => {
  useFakeTimeouts();
  const { session, run } = newSession();
  await run("one");
  const interrupted = Promise.withResolvers();
  const agent = Object.assign(agents.at(-1), {
    tasks: never,
    run: () => interrupted.promise,
    interrupt: async () => interrupted.resolve({ status: "stopped" }),
  });
  await vi.advanceTimersByTimeAsync(limits.warmAgentMs);
  const turn = run("two");
  await session.stop("two");
  expect([(await turn).status, agent.running]).toEqual(["stopped", false]);
});

test.for([
  ["removed", (file) => rmSync(file)],
  ["cut", (file) => truncateSync(file, 1)],
  ["replaced", (file) => writeFileSync(file, "something longer\n")],
])("a conversation file that is %s fails the turn, and the next goes on from the copy", async ([, tamper]) => {
  const { run } = newSession();
  await run("remember");
  tamper(agents.at(-1).file);
  expect(await run("two")).toMatchObject({ status: "failed", reason: expect.stringContaining("not kept") });
  expect(await run("three")).toMatchObject({ status: "done", text: "remember\n" });
});

const imagesOf = (bytes) => [{ mediaType: "image/png", data: randomBytes(bytes * 0.75).toString("base64") }];
const pieceOf = (text) => ({
  format: 1,
  id: "c",
  file: "conversation",
  gzip: gzipSync(text, { level: 0 }).toString("base64"),
});
const textOf = (stored) => stored.map(({ gzip }) => (gzip ? gunzipSync(Buffer.from(gzip, "base64")) : "")).join("");

test("when the CLI compacts, the copy drops what came before and keeps what was allowed", async () => {
  const grant = { format: 1, grant: "g" };
  const { run, stored } = newSession([grant]);
  await run("one");
  appendFileSync(agents.at(-1).file, SUMMARY);
  await run("two");
  expect([stored[0], textOf(stored)]).toEqual([grant, `${SUMMARY}two\n`]);
});

test.for([
  ["that the CLI had compacted", [pieceOf(`${SUMMARY}later\n`)], `${SUMMARY}later\nMore.\n`],
  ["that was never compacted", [], `${SUMMARY}More.\n`],
])("a session goes on from a conversation over the limit %s", async ([, rest, expected]) => {
  const filler = pieceOf(`${"x".repeat(limits.conversationBytes / 40)}\n`);
  const { run, stored } = newSession([...Array(40).fill(filler), ...rest]);
  expect(await run("More.")).toMatchObject({ status: "done" });
  expect(textOf(stored)).toBe(expected);
});

test("a copy that would grow past what is stored stays as it was", async () => {
  const send = vi.fn();
  const copy = new ConversationCopy([{ format: 1, gzip: "x".repeat(limits.storedConversationBytes) }], send);
  await expect(copy.append({ id: "c", file: "f" }, Buffer.from("more\n"))).rejects.toThrow(/grew past/);
  expect(send).not.toHaveBeenCalled();
});

test("images that could fill the conversation wait for a compaction, and are refused only if that fails", async () => {
  const { run } = newSession();
  const images = imagesOf(limits.promptImageBytes);
  await run("one", imagesOf(limits.promptImageBytes / 2));
  const { compact } = agents.at(-1);
  agents.at(-1).compact = async () => ({ status: "failed" });
  expect(await run("two", images)).toMatchObject({ code: "limit_exceeded", reason: expect.stringContaining("images") });
  agents.at(-1).compact = compact;
  expect(await run("three", images)).toMatchObject({ status: "done" });
});

test("far more than the harness's usual 10,000 frames wait for an object that is away", async () => {
  const served = { ...daemon, routes: new Routes(), bootId: "boot" };
  const server = createDaemonServer("token", served);
  mountAgents(served);
  const [url, headers] = [await listen(server), { [DAEMON_TOKEN_HEADER]: "token" }];
  const socket = new WebSocket(`${url}${CONTAINER_SESSION_PATH}away`, { headers });
  onTestFinished(async () => {
    await fetch(`${url}/agents/delete`, { method: "POST", headers, body: JSON.stringify({ session: "away" }) });
    server.close();
  });
  const messages = on(socket, "message");
  await once(socket, "open");
  const send = (message) => socket.send(JSON.stringify(message));
  const prompt = (id) =>
    send({ type: "prompt", operationId: id, input: withRunHeader({ ...header, images: 0 }, id), whenBusy: "followUp" });
  async function framesUntil(isLast) {
    const frames = [];
    for (;;) {
      const message = JSON.parse((await messages.next()).value[0]);
      if (message.type === "error") throw new Error(message.message);
      if (message.type === "frame") frames.push(message);
      if (isLast(message)) return frames;
    }
  }
  const settled = () => framesUntil(({ frame }) => frame?.kind === "settle");

  const body = JSON.stringify({ session: "away", entries: [], offset: 0, isLast: true });
  await fetch(`${url}/agents/loadConversation`, { method: "POST", headers, body });
  send({ type: "open", generation: 1, settings: {}, restore: [] });
  send({ type: "replay", after: 0 });
  prompt("one");
  const first = await settled();
  agents.at(-1).run = async (_, turn) => {
    for (let count = 0; count < 12_000; count++) turn.reasoning("Hm.");
    return { status: "done" };
  };
  prompt("two");
  const all = [...first, ...(await settled())];
  expect(all.length).toBeGreaterThan(12_000);

  send({ type: "replay", after: 0 });
  expect(await framesUntil(({ type }) => type === "caught-up")).toEqual(all);
});

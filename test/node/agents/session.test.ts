import { randomBytes, randomUUID } from "node:crypto";
import { on, once } from "node:events";
import { mkdirSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { CONTAINER_SESSION_PATH } from "agents/harness/container/daemon";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { WebSocket } from "ws";
import { AgentSession } from "../../../daemon/agents/agent-session.ts";
import { mountAgents } from "../../../daemon/agents/mount.ts";
import { Routes } from "../../../daemon/routes.ts";
import { createDaemonServer } from "../../../daemon/server.ts";
import { DAEMON_TOKEN_HEADER } from "../../../src/protocol/daemon/control.ts";
import { limits } from "../../../src/protocol/limits/index.ts";
import { withRunHeader } from "../../../src/protocol/run-header.ts";
import { listen } from "../files/support.ts";
import { agents, homes } from "./stand-ins.ts";

vi.mock("../../../daemon/launch/launch.ts", () => import("./stand-ins.ts"));
vi.mock("../../../daemon/agents/adapters.ts", () => import("./stand-ins.ts"));

mkdirSync(`${homes}/agent`);
afterAll(() => rmSync(homes, { recursive: true }));

const header = { agent: "claude", cwd: "/workspace", mode: "build", approvals: "never", requestTimeoutMs: 60_000 };
const daemon = { activity: { hold: () => () => {} }, environment: { variables: () => ({}) } };
const never = () => new Promise(() => {});

function newSession() {
  const session = new AgentSession({ ...daemon, idle: new Set() });
  const opened = session.open({ session: randomUUID(), restore: [], persist() {}, emit() {} });
  onTestFinished(() => opened.close());
  async function run(prompt, images = []) {
    session.images = [...images];
    const input = withRunHeader({ ...header, images: images.length }, prompt);
    return JSON.parse((await opened.run({ operationId: prompt, input, signal: new AbortController().signal })).text);
  }
  return { session, run };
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

test("images that could fill the conversation are refused, and the session goes on", async () => {
  const { run } = newSession();
  const images = [{ mediaType: "image/png", data: randomBytes(limits.promptImageBytes * 0.75).toString("base64") }];
  expect(await run("one", images)).toMatchObject({ status: "done" });
  expect(await run("two", images)).toMatchObject({ code: "limit_exceeded", reason: expect.stringContaining("images") });
  expect(await run("three")).toMatchObject({ status: "done" });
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

import { CONTAINER_SESSION_PATH, ContainerDaemon } from "agents/harness/container/daemon";
import { type WebSocket, WebSocketServer } from "ws";
import { steering } from "../../src/protocol/daemon/agents.ts";
import { randomId } from "../../src/protocol/ids.ts";
import { type RunHeader, runHeader } from "../../src/protocol/run-header.ts";
import { requestAnswer } from "../../src/protocol/sessions/request.ts";
import type { AgentModel } from "../../src/protocol/sessions/session.ts";
import { images } from "../../src/protocol/sessions/turn.ts";
import type { Daemon } from "../feature.ts";
import type { Call } from "../routes.ts";
import { AgentSession } from "./agent-session.ts";
import type { IdleAgents } from "./agent-supervisor.ts";
import { RunningAgent } from "./running-agent.ts";

/**
 * Frames wait for an object that is away. Past this many the harness drops the oldest, conversation
 * and all. At 20 deltas a second it is hours, and the object's alarm brings it back in seconds.
 */
const KEPT_FRAMES = 250_000;

interface Entry {
  readonly session: AgentSession;
  readonly harness: ContainerDaemon;
  socket?: WebSocket;
}

export function mountAgents({ routes, activity, environment, bootId }: Daemon): void {
  const idle: IdleAgents = new Set();
  // A `ContainerDaemon` never forgets a session, so each session has one that goes with it.
  const sessions = new Map<string, Entry>();

  function enter(id: string): Entry {
    const known = sessions.get(id);
    if (known) return known;
    const session = new AgentSession({ activity, environment, idle });
    const adapter = { id: "paddock", version: "1", open: session.open.bind(session) };
    const entry = { session, harness: new ContainerDaemon({ adapter, runtimeId: bootId, maxKeptFrames: KEPT_FRAMES }) };
    sessions.set(id, entry);
    return entry;
  }

  const sockets = new WebSocketServer({ noServer: true });
  routes.onUpgrade(`${CONTAINER_SESSION_PATH}*`, (request, socket, head) =>
    sockets.handleUpgrade(request, socket, head, (webSocket) => {
      const id = String(request.url).slice(CONTAINER_SESSION_PATH.length);
      const entry = enter(id);
      entry.socket = webSocket;
      const { receive, closed } = entry.harness.connect(id, webSocket);
      webSocket
        .on("message", (data) => receive(String(data)))
        .on("close", closed)
        .on("error", closed);
    }),
  );

  const sessionOf = ({ param }: Call): AgentSession => enter(param("session")).session;

  routes.on("PUT", "/agents/:session/images", async (call) => {
    sessionOf(call).images = images.parse(await call.json());
  });

  routes.on("POST", "/agents/:session/steer", async (call) => sessionOf(call).steer(steering.parse(await call.json())));
  routes.on("DELETE", "/agents/:session/turns/:turn", (call) => sessionOf(call).stop(call.param("turn")));

  routes.on("POST", "/agents/:session/requests/:request", async (call) => {
    const answer = requestAnswer.parse(await call.json());
    return sessionOf(call).run?.turn.requests.answer(call.param("request"), answer) ?? false;
  });

  routes.on("POST", "/agents/:session/models", async (call) => {
    const header = runHeader.parse(await call.json());
    return sessionOf(call).supervisor?.current?.call((agent) => agent.models()) ?? askForModels(header, environment);
  });

  routes.on(
    "GET",
    "/agents/:session/tasks",
    (call) => sessionOf(call).supervisor?.current?.call((agent) => agent.tasks()) ?? [],
  );

  routes.on("DELETE", "/agents/:session/tasks/:task", async (call) => {
    const stopped = await sessionOf(call).supervisor?.current?.call(async (agent) => {
      const task = (await agent.tasks()).find(({ id }) => id === call.param("task"));
      if (task) await agent.stopTask(task.id);
      return task !== undefined;
    });
    return stopped ?? false;
  });

  routes.on("DELETE", "/agents/:session", async ({ param }) => {
    const { harness, socket } = enter(param("session"));
    socket?.close();
    await harness.close();
    sessions.delete(param("session"));
  });
}

/** Starts a CLI just to ask, away from the checkout and its hooks. */
async function askForModels(header: RunHeader, environment: Daemon["environment"]): Promise<AgentModel[]> {
  const running = new RunningAgent({ header: { ...header, cwd: "/", mcpServers: {} }, environment, name: randomId() });
  try {
    return await running.call((agent) => agent.models());
  } finally {
    await running.kill();
    await running.home.remove();
  }
}

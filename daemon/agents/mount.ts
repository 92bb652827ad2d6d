import { CONTAINER_SESSION_PATH, ContainerDaemon } from "agents/harness/container/daemon";
import { type WebSocket, WebSocketServer } from "ws";
import { randomId } from "../../src/protocol/ids.ts";
import type { RunHeader } from "../../src/protocol/run-header.ts";
import type { AgentModel } from "../../src/protocol/sessions/session.ts";
import type { Daemon } from "../feature.ts";
import { AgentSession } from "./agent-session.ts";
import { newIdleAgents } from "./agent-supervisor.ts";
import { RunningAgent } from "./running-agent.ts";

/**
 * While the sandbox's object is not connected, the harness keeps what the daemon sends, and past this many frames it
 * drops the oldest. At 20 deltas a second this many last for hours, and the object reconnects within seconds.
 */
const KEPT_FRAMES = 250_000;

interface Entry {
  readonly session: AgentSession;
  readonly harness: ContainerDaemon;
  socket?: WebSocket;
}

export function mountAgents({ routes, activity, environment, bootId }: Daemon): void {
  const idle = newIdleAgents();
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
  routes.onUpgrade("sessions", (request, socket, head) =>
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

  const sessionOf = (id: string): AgentSession => enter(id).session;
  const agentOf = (id: string): RunningAgent | undefined => sessionOf(id).supervisor?.current;

  routes.on("agents/hasConversation", ({ session }) => sessionOf(session).hasConversation);
  routes.on("agents/loadConversation", ({ session, ...page }) => sessionOf(session).loadConversation(page));
  routes.on("agents/images", ({ session, images }) => {
    sessionOf(session).images = images;
  });
  routes.on("agents/steer", ({ session, ...steering }) => sessionOf(session).steer(steering));
  routes.on("agents/stopTurn", ({ session, turn }) => sessionOf(session).stop(turn));
  routes.on(
    "agents/answer",
    ({ session, request, answer }) => sessionOf(session).run?.turn.requests.answer(request, answer) ?? false,
  );
  routes.on(
    "agents/models",
    ({ session, header }) => agentOf(session)?.call((agent) => agent.models()) ?? askForModels(header, environment),
  );
  routes.on(
    "agents/tasks",
    ({ session }) => agentOf(session)?.call(async (agent) => (await agent.tasks?.()) ?? []) ?? [],
  );

  routes.on("agents/stopTask", async ({ session, task }) => {
    const stopped = await agentOf(session)?.call(async (agent) => {
      const exists = (await agent.tasks?.())?.some(({ id }) => id === task);
      if (exists) await agent.stopTask?.(task);
      return exists;
    });
    return stopped ?? false;
  });

  routes.on("agents/delete", async ({ session }) => {
    const { harness, socket } = enter(session);
    socket?.close();
    await harness.close();
    sessions.delete(session);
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

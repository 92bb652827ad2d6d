import { type ContainerEventStream, ContainerHarness, containerAgent } from "agents/harness/container";
import { CONTAINER_HEALTH_PATH, CONTAINER_SESSION_PATH } from "agents/harness/container/daemon";
import type { LifecycleJobContext } from "agents/lifecycle";
import { logError } from "../../objects/log.ts";
import type { Machine } from "./machine.ts";

/** Where the harness keeps its own copy of each prompt. */
const MESSAGE_LOG = "messages";

export interface TurnId {
  readonly id: string;
  readonly session: string;
}

/** How the daemon ended a turn: `done` with a text of its own, or `unanswered` with the harness's reason. */
export interface Settlement {
  readonly status: "done" | "unanswered";
  readonly text?: string | undefined;
  readonly reason?: string | undefined;
}

/** Each call comes in the same tick as the harness's note of it, so what it stores is stored once across resets. */
export interface TurnListener {
  /** The message is untrusted. */
  onMessage(session: string, message: unknown): void;
  onSettled(turn: string, settlement: Settlement): void;
}

/** All that Paddock uses of the harness: it takes turns to the daemon, and brings back what the daemon says. */
export interface TurnTransport {
  /** Called once, before the object starts. */
  listen(listener: TurnListener): void;
  sendTurn(turn: TurnId, input: string): Promise<void>;
  /** Goes on with a turn that was sent before the object was reset. */
  resumeTurn(turn: TurnId): Promise<void>;
  /** Drops a turn that has ended. If the daemon still runs it, it is told to stop. */
  forgetTurn(turn: TurnId): Promise<void>;
  forgetSession(session: string): Promise<void>;
}

/**
 * `ContainerHarness`, carrying turns and nothing else. Left to itself it would start, snapshot and stop the
 * container, and lose the workspace whenever one of those went wrong. Its tables hold only the turns under way.
 */
export class Harness extends ContainerHarness implements TurnTransport {
  readonly #streams = new Map<string, Promise<ContainerEventStream>>();
  #listener: TurnListener | undefined;

  constructor(machine: Pick<Machine, "ifRunning">) {
    super({ container: alwaysRunning(machine), agent: containerAgent({ adapter: "paddock", image: "paddock" }) });
  }

  listen(listener: TurnListener): void {
    this.#listener = listener;
  }

  async sendTurn({ id, session }: TurnId, input: string): Promise<void> {
    await this.#subscribe(session);
    await this.submit(input, { session, operationId: id });
  }

  /** The harness would wait for its heartbeat. A repeated operation wakes it at once, and does not run again. */
  resumeTurn(turn: TurnId): Promise<void> {
    return this.sendTurn(turn, "");
  }

  async forgetTurn({ id, session }: TurnId): Promise<void> {
    await this.abort({ session, operationId: id });
    const store = await this.store();
    store.deleteSettled(session);
    store.clear(session, MESSAGE_LOG);
  }

  async forgetSession(session: string): Promise<void> {
    const stream = this.#streams.get(session);
    this.#streams.delete(session);
    await (await stream)?.stop();
    (await this.store()).deleteSession(session);
  }

  override async onStart(context: Parameters<ContainerHarness["onStart"]>[0]): Promise<void> {
    await super.onStart(context);
    // It is about to connect to these sessions, and drops the messages that no one listens to.
    for (const { session } of await this.pending()) await this.#subscribe(session);
  }

  override async onJob(context: LifecycleJobContext): ReturnType<ContainerHarness["onJob"]> {
    return context.job.fn === "idle" ? undefined : super.onJob(context);
  }

  async #subscribe(session: string): Promise<void> {
    const opening = this.#streams.get(session) ?? this.#openStream(session);
    this.#streams.set(session, opening);
    await opening;
  }

  async #openStream(session: string): Promise<ContainerEventStream> {
    await this.createSession(session);
    const stream = await this.events(session);
    stream.start((events) => {
      for (const event of events) {
        // The harness would swallow the error.
        try {
          if (event.type === "raw") this.#listener?.onMessage(session, event.value);
          if (event.type === "operation-end") this.#listener?.onSettled(event.result.operationId, event.result);
        } catch (error) {
          logError("an agent's event was not stored", error, { session });
        }
      }
    });
    return stream;
  }
}

type UsedByHarness = Pick<Container, "running" | "start" | "destroy" | "setInactivityTimeout" | "getTcpPort">;

/**
 * The container as the harness sees it: always there and healthy, and not its to start or stop. Its
 * socket reaches only a container that is ready for work, so no turn can start before egress is.
 * The harness learns of a new container from the boot id in the daemon's greeting.
 */
function alwaysRunning(machine: Pick<Machine, "ifRunning">): Container {
  async function fetch(url: string, { headers }: RequestInit): Promise<Response> {
    const { pathname } = new URL(url);
    if (pathname === CONTAINER_HEALTH_PATH) return new Response(null, { status: 204 });
    const daemon = await machine.ifRunning();
    return daemon
      ? daemon.send(`sessions/${pathname.slice(CONTAINER_SESSION_PATH.length)}`, { headers })
      : new Response(null, { status: 503 });
  }
  const container: UsedByHarness = {
    running: true,
    start: () => {},
    destroy: async () => {},
    setInactivityTimeout: async () => {},
    getTcpPort: () => ({ fetch }) as Fetcher,
  };
  return container as Container;
}

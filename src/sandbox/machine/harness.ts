import { ContainerHarness, containerAgent } from "agents/harness/container";
import { CONTAINER_HEALTH_PATH, CONTAINER_SESSION_PATH } from "agents/harness/container/daemon";
import type { HarnessStore } from "agents/harness/store";
import type { LifecycleJobContext } from "agents/lifecycle";
import type { Machine } from "./machine.ts";

/** The harness's own names for two of a session's logs. */
export const CONVERSATION_LOG = "engine";
const MESSAGE_LOG = "messages";

/**
 * `ContainerHarness`, running sessions and turns and nothing else. Left to itself it would start,
 * snapshot and stop the container, and lose the workspace whenever one of those went wrong.
 */
export class Harness extends ContainerHarness {
  #records: HarnessStore | undefined;

  constructor(machine: Pick<Machine, "ifRunning">) {
    super({ container: lend(machine), agent: containerAgent({ adapter: "paddock", image: "paddock" }) });
  }

  /** Its store, with no `await`, so that a write there goes together with one of ours. */
  get records(): HarnessStore {
    if (!this.#records) throw new Error("The harness has not started.");
    return this.#records;
  }

  /** Drops a session's settled operations and its copy of their prompts. It would keep both for ever. */
  forgetSettled(session: string): void {
    this.records.deleteSettled(session);
    this.records.clear(session, MESSAGE_LOG);
  }

  override async onStart(context: Parameters<ContainerHarness["onStart"]>[0]): Promise<void> {
    await super.onStart(context);
    this.#records = await this.store();
  }

  override async onJob(context: LifecycleJobContext): ReturnType<ContainerHarness["onJob"]> {
    return context.job.fn === "idle" ? undefined : super.onJob(context);
  }
}

type UsedByHarness = Pick<Container, "running" | "start" | "destroy" | "setInactivityTimeout" | "getTcpPort">;

/**
 * The container as the harness sees it: always there and healthy, and not its to start or stop. Its
 * socket reaches only a container that is ready for work, so no turn can start before egress is.
 * The harness learns of a new container from the boot id in the daemon's greeting.
 */
function lend(machine: Pick<Machine, "ifRunning">): Container {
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

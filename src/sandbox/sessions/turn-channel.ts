import type { ContainerEventStream } from "agents/harness/container";
import { logError } from "../../objects/log.ts";
import { type RunHeader, withRunHeader } from "../../protocol/run-header.ts";
import { type AgentEvent, agentEvent } from "../../protocol/sessions/events.ts";
import type { Images, Turn } from "../../protocol/sessions/turn.ts";
import type { DaemonClient } from "../machine/daemon-client.ts";
import type { Harness } from "../machine/harness.ts";
import type { endingOf } from "./endings.ts";

/** All that a turn needs to run. */
export interface TurnInput {
  readonly header: RunHeader;
  readonly prompt: string;
  readonly images: Images;
}

type TurnId = Pick<Turn, "id" | "session">;

interface Listener {
  onEvent(event: AgentEvent): void;
  onSettled(turn: string, settled: Parameters<typeof endingOf>[0]): void;
}

/**
 * Carries turns to the daemon and their events back, by way of the harness. The harness moves its
 * cursor and tells us of an event in one tick, so each is stored exactly once across resets.
 */
export class TurnChannel {
  readonly #harness: Harness;
  readonly #listener: Listener;
  readonly #streams = new Map<string, Promise<ContainerEventStream>>();

  constructor(harness: Harness, listener: Listener) {
    this.#harness = harness;
    this.#listener = listener;
  }

  /** Keeps a queued turn's input. The harness's logs take an entry of any size. */
  keep({ id, session }: TurnId, input: TurnInput): void {
    this.#harness.records.append(session, inputLog(id), [{ data: input as never }]);
  }

  inputOf({ id, session }: TurnId): TurnInput {
    return this.#harness.records.read(session, inputLog(id))[0]?.data as unknown as TurnInput;
  }

  /** Does what must be done before `handOver`. */
  async prepare(daemon: DaemonClient, { session }: TurnId, { images }: TurnInput): Promise<void> {
    if (images.length > 0) await daemon.call("agents/images", { session, images });
    await this.#listen(session);
  }

  async handOver({ id, session }: TurnId, { header, prompt }: TurnInput): Promise<void> {
    await this.#harness.submit(withRunHeader(header, prompt), { session, operationId: id });
  }

  /** After a reset the harness would wait for its heartbeat. A repeated operation wakes it, and does not run again. */
  async resume({ id, session }: TurnId): Promise<void> {
    await this.#listen(session);
    await this.#harness.submit("", { session, operationId: id });
  }

  /** Leaves the harness with nothing of a turn that has ended. If the daemon still runs it, it is told to stop. */
  async forget({ id, session }: TurnId): Promise<void> {
    this.#harness.records.clear(session, inputLog(id));
    await this.#harness.abort({ session, operationId: id });
    this.#harness.forgetSettled(session);
  }

  async deleteSession(session: string): Promise<void> {
    const stream = this.#streams.get(session);
    this.#streams.delete(session);
    await (await stream)?.stop();
    this.#harness.records.deleteSession(session);
  }

  async #listen(session: string): Promise<void> {
    const opening = this.#streams.get(session) ?? this.#open(session);
    this.#streams.set(session, opening);
    await opening;
  }

  async #open(session: string): Promise<ContainerEventStream> {
    const stream = await this.#harness.session(session).events();
    stream.start((events) => {
      for (const event of events) {
        // The harness would swallow it.
        try {
          if (event.type === "raw") this.#listener.onEvent(agentEvent.parse(event.value));
          if (event.type === "operation-end") this.#listener.onSettled(event.result.operationId, event.result);
        } catch (error) {
          logError("an agent's event was not stored", error, { session });
        }
      }
    });
    return stream;
  }
}

function inputLog(turn: string): string {
  return `order:${turn}`;
}

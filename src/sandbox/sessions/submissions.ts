import { Mutex } from "async-mutex";
import { agentIn, requireSupport } from "../../protocol/agent-table.ts";
import type { Steering } from "../../protocol/daemon/agents.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { isoTime } from "../../protocol/fields.ts";
import { randomId, sha256Hex } from "../../protocol/ids.ts";
import { limits } from "../../protocol/limits/index.ts";
import type { Turn, TurnSubmission } from "../../protocol/sessions/turn.ts";
import type { Dependencies } from "./dependencies.ts";
import type { Runner } from "./runner.ts";
import { resolveSchema } from "./schemas.ts";
import type { SessionStore } from "./session-store.ts";
import type { Key } from "./turn-table.ts";

const TURN_SETTINGS = ["mode", "model", "effort", "schema", "timeoutMs"] as const;

/** Accepts a prompt: as a repeat of an earlier one, into the running turn, or as a new turn. */
export class Submissions {
  readonly #machine: Dependencies["machine"];
  readonly #agents: Dependencies["agents"];
  readonly #store: SessionStore;
  readonly #runner: Runner;
  /** One for each session, so that prompts keep their order, and a repeated request waits for the original. */
  readonly #locks = new Map<string, Mutex>();

  constructor({ machine, agents }: Pick<Dependencies, "machine" | "agents">, store: SessionStore, runner: Runner) {
    this.#machine = machine;
    this.#agents = agents;
    this.#store = store;
    this.#runner = runner;
  }

  async submit(session: string, { idempotencyKey, ...submission }: TurnSubmission): Promise<Turn> {
    requireSupport(agentIn(this.#agents(), this.#store.sessions.get(session).agent), submission);
    const lock = this.#locks.get(session) ?? new Mutex();
    this.#locks.set(session, lock);
    try {
      return await lock.runExclusive(async () => {
        const key =
          idempotencyKey === undefined
            ? undefined
            : { key: idempotencyKey, request: await sha256Hex(JSON.stringify(submission)) };
        return (
          (key && this.#store.turns.repeated(session, key)) ||
          (submission.whenBusy === "steer" && (await this.#steer(session, submission, key))) ||
          this.#enqueue(session, submission, key)
        );
      });
    } finally {
      if (!lock.isLocked()) this.#locks.delete(session);
    }
  }

  /** Undefined if no turn is there to take it. */
  async #steer(session: string, submission: TurnSubmission, key: Key | undefined): Promise<Turn | undefined> {
    const { turns } = this.#store;
    const setting = TURN_SETTINGS.find((field) => submission[field] !== undefined);
    if (setting) throw new PaddockError("invalid_argument", `${setting}: cannot be given with a prompt that steers.`);
    const [id = ""] = turns.queue(session);
    const open = turns.open(id);
    if (!open?.progress.handedOver || open.progress.stopping) return undefined;
    const steers = open.progress.steers + 1;
    if (steers > limits.steersPerTurn)
      throw new PaddockError(
        "limit_exceeded",
        `A turn may be steered ${limits.steersPerTurn} times. Queue this prompt.`,
      );
    turns.put(open.turn, { ...open.progress, steers });

    // The id comes from the key, so the daemon recognises a repeat even if the object was reset before storing the key.
    const messageId = key ? await sha256Hex(key.key) : randomId();
    const body: Steering = { turn: id, id: messageId, text: submission.prompt, images: submission.images ?? [] };
    const daemon = await this.#machine.ifRunning();
    if (!(await daemon?.call("agents/steer", { session, ...body }))) return undefined;
    const turn = turns.get(session, id);
    if (key) turns.remember(turn, key);
    return turn;
  }

  #enqueue(session: string, submission: TurnSubmission, key: Key | undefined): Turn {
    const { agent, settings } = this.#store.sessions.get(session);
    const { prompt, images = [], timeoutMs = limits.defaultTurnMs } = submission;
    const { mode = settings.mode, model = settings.model, effort = settings.effort } = submission;
    const schema = resolveSchema(submission.schema);
    const header = { ...settings, agent, mode, model, effort, schema, images: images.length };
    const turn: Turn = {
      id: randomId(),
      session,
      status: "queued",
      mode,
      prompt,
      images: images.length || undefined,
      idempotencyKey: key?.key,
      createdAt: isoTime(Date.now()),
    };

    this.#runner.enqueue({ turn, progress: { timeoutMs, steers: 0 } }, { header, prompt, images });
    if (key) this.#store.turns.remember(turn, key);
    return this.#store.turns.get(session, turn.id);
  }
}

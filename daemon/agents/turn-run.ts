import { setTimeout as delay } from "node:timers/promises";
import type { Steering, TurnOutcome } from "../../src/protocol/daemon/agents.ts";
import { messageOf } from "../../src/protocol/errors.ts";
import { limits } from "../../src/protocol/limits/index.ts";
import type { Agent, Prompt } from "./adapter.ts";
import type { AgentSupervisor } from "./agent-supervisor.ts";
import type { ConversationSync } from "./conversation-sync.ts";
import type { RunningAgent } from "./running-agent.ts";
import type { Turn } from "./turn.ts";

/** How long a CLI gets to wind a turn down, and so to note in its conversation that it was stopped. */
const INTERRUPT_MS = 10_000;

/** One turn on its way through an agent's process. */
export class TurnRun {
  readonly turn: Turn;
  readonly outcome: Promise<TurnOutcome>;
  readonly #supervisor: AgentSupervisor;
  readonly #conversation: ConversationSync;
  /** The agent, once it has the prompt. Undefined if the turn ended before that. */
  readonly #prompted = Promise.withResolvers<RunningAgent | undefined>();
  readonly #compactionStarted = Promise.withResolvers<undefined>();
  readonly #steers = new Set<string>();

  constructor(turn: Turn, prompt: Prompt, supervisor: AgentSupervisor, conversation: ConversationSync) {
    this.turn = turn;
    this.#supervisor = supervisor;
    this.#conversation = conversation;
    this.outcome = this.#run(prompt)
      .catch(async (error: unknown): Promise<TurnOutcome> => {
        // A CLI that was killed leaves its shells running.
        await supervisor.kill();
        return { status: "failed", code: "agent_error", reason: messageOf(error) };
      })
      .finally(() => {
        this.#prompted.resolve(undefined);
        supervisor.release();
      });
  }

  hasReceived({ id }: Steering): boolean {
    return this.#steers.has(id);
  }

  async steer({ id, text, images }: Steering): Promise<boolean> {
    // A compaction can take minutes, so a steer does not wait for one. Once the prompt is in, that wins the race.
    const running = await Promise.race([this.#prompted.promise, this.#compactionStarted.promise]);
    if (
      this.turn.isStopped ||
      !running?.alive ||
      !(await running.call(async (agent) => agent.steer?.({ text, images })))
    )
      return false;
    this.#steers.add(id);
    this.turn.steered(id, text, images.length);
    return true;
  }

  async #run(prompt: Prompt): Promise<TurnOutcome> {
    const { agent: running, warm } = await this.#supervisor.take(this.turn.header);
    const earlier = (warm && (await (await running.process())?.descendants())) || [];
    const finished = running.call(async (agent) => {
      const refusal = await this.#makeRoom(agent, prompt);
      if (this.turn.isStopped) return undefined;
      if (refusal) return refusal;
      const outcome = agent.run(prompt, this.turn);
      this.#prompted.resolve(running);
      return outcome;
    });
    const outcome = await Promise.race([finished, this.turn.stopped.then(() => undefined)]);
    if (outcome) return outcome;

    await this.#windDown(running, finished, earlier);
    return this.turn.stopped;
  }

  /** Ends the turn's work and its processes. Those in `earlier` were there before it, and stay. */
  async #windDown(running: RunningAgent, finished: Promise<unknown>, earlier: readonly number[]): Promise<void> {
    const cli = await running.process();
    // An interrupted CLI may kill a command outright, and git then leaves its lock. So the commands end first, and
    // the CLI hears of that together with the interrupt.
    const resume = await cli?.pause();
    const interrupted = Promise.all([running.call((agent) => agent.interrupt()), finished]).then(
      () => true,
      () => false,
    );
    await cli?.terminateDescendants(earlier).finally(resume);
    const obeyed = await Promise.race([interrupted, delay(INTERRUPT_MS, false)]);
    if (!obeyed || earlier.length === 0) return this.#supervisor.kill();
    await cli?.terminateDescendants(earlier);
    // That may have ended a helper process of the CLI's too, so the CLI is kept only if it has background tasks.
    if (!(await running.hasTasks())) await this.#supervisor.close();
  }

  /**
   * A CLI compacts by itself when the model's context is full, but images fill the copy long before that. Resolves
   * with the turn's failure if the prompt's images still do not fit. Text goes ahead in any case.
   */
  async #makeRoom(agent: Agent, { images }: Prompt): Promise<TurnOutcome | undefined> {
    const { copy } = this.#conversation;
    if (this.turn.isStopped || copy.hasRoomFor(images)) return undefined;
    this.#compactionStarted.resolve(undefined);
    const compaction = await agent.compact?.(this.turn);
    await this.#conversation.sync();
    if (images.length === 0 || copy.hasRoomFor(images)) return undefined;
    if (compaction?.code === "provider_error") return compaction;
    const reason = `These images could take the conversation over ${limits.conversationBytes} bytes, and the agent could not compact it enough. The session can go on: send fewer or smaller ones.`;
    return { status: "failed", code: "limit_exceeded", reason };
  }
}

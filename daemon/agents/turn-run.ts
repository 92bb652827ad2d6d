import { setTimeout as delay } from "node:timers/promises";
import type { Steering, TurnOutcome } from "../../src/protocol/daemon/agents.ts";
import { messageOf } from "../../src/protocol/errors.ts";
import type { Prompt } from "./adapter.ts";
import type { AgentSupervisor } from "./agent-supervisor.ts";
import type { RunningAgent } from "./running-agent.ts";
import type { Turn } from "./turn.ts";

/** How long a CLI gets to wind a turn down, and so to note in its conversation that it was stopped. */
const INTERRUPT_MS = 10_000;

/** One turn on its way through an agent's process. */
export class TurnRun {
  readonly turn: Turn;
  readonly outcome: Promise<TurnOutcome>;
  readonly #supervisor: AgentSupervisor;

  /** The agent, once it has the prompt. Undefined if the turn ended before that. */
  readonly #prompted = Promise.withResolvers<RunningAgent | undefined>();
  readonly #steers = new Set<string>();

  constructor(turn: Turn, prompt: Prompt, supervisor: AgentSupervisor) {
    this.turn = turn;
    this.#supervisor = supervisor;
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
    const running = await this.#prompted.promise;
    if (this.turn.isStopped || !running?.alive || !(await running.call((agent) => agent.steer({ text, images }))))
      return false;
    this.#steers.add(id);
    this.turn.steered(id, text, images.length);
    return true;
  }

  async #run(prompt: Prompt): Promise<TurnOutcome> {
    const { agent: running, warm } = await this.#supervisor.take(this.turn.header);
    const earlier = (warm && (await (await running.process())?.descendants())) || [];
    const finished = running.call(async (agent) => {
      if (this.turn.isStopped) return undefined;
      const outcome = agent.run(prompt, this.turn);
      this.#prompted.resolve(running);
      return outcome;
    });
    const outcome = await Promise.race([finished, this.turn.stopped.then(() => undefined)]);
    if (outcome) return outcome;

    const windingDown = Promise.all([running.call((agent) => agent.interrupt()), finished]).then(
      () => true,
      () => false,
    );
    const obeyed = await Promise.race([windingDown, delay(INTERRUPT_MS, false)]);
    if (obeyed && earlier.length > 0) {
      await (await running.process())?.killDescendants(earlier);
      // The sweep may have taken a helper of the CLI's too, so it lives on only for its background tasks.
      if (!(await running.hasTasks())) await this.#supervisor.close();
    } else await this.#supervisor.kill();
    return this.turn.stopped;
  }
}

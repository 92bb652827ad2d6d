import { Mutex } from "async-mutex";
import { LRUCache } from "lru-cache";
import { limits } from "../../src/protocol/limits/index.ts";
import type { RunHeader } from "../../src/protocol/run-header.ts";
import type { Environment } from "../environment.ts";
import type { ConversationSync } from "./conversation-sync.ts";
import { fingerprint, RunningAgent } from "./running-agent.ts";

/** The sessions whose agent is warm and has no turn, each with the function that retires that agent. */
export type IdleAgents = LRUCache<string, () => void>;

/** When too many agents are idle, the one that has been idle for longest is retired. */
export function newIdleAgents(): IdleAgents {
  return new LRUCache({
    max: limits.warmAgents,
    disposeAfter: (retire, _session, reason) => {
      if (reason === "evict") retire();
    },
  });
}

interface Options {
  readonly session: string;
  readonly environment: Pick<Environment, "variables">;
  readonly conversation: ConversationSync;
  readonly idle: IdleAgents;
}

/** Keeps a session's agent warm between turns, and ends it when it has been idle for long. */
export class AgentSupervisor {
  readonly #options: Options;
  readonly #changing = new Mutex();
  /** The agents that are running, or that have left a process running. */
  readonly #started = new Set<RunningAgent>();
  #agent: RunningAgent | undefined;
  #timer: NodeJS.Timeout | undefined;
  /** How many turns have taken the agent. */
  #turns = 0;

  constructor(options: Options) {
    this.#options = options;
  }

  get current(): RunningAgent | undefined {
    return this.#agent?.alive ? this.#agent : undefined;
  }

  /** The warm agent if it suits `header`, and else a new one that resumes the conversation. */
  take(header: RunHeader): Promise<{ agent: RunningAgent; warm: boolean }> {
    const { session, environment, conversation, idle } = this.#options;
    this.#turns++;
    idle.delete(session);
    clearTimeout(this.#timer);
    return this.#changing.runExclusive(async () => {
      if (!conversation.fault && this.current?.fingerprint === fingerprint(header, environment))
        return { agent: this.current, warm: true };
      await this.#close();
      const agent = new RunningAgent({ header, environment, conversation, name: session });
      this.#agent = agent;
      this.#started.add(agent);
      void agent.process().then(async (process) => {
        await process?.gone;
        this.#started.delete(agent);
      });
      return { agent, warm: false };
    });
  }

  release(): void {
    const { session, idle } = this.#options;
    if (!this.current) return;
    const retire = (): void => void this.#retire();
    this.#timer = setTimeout(retire, limits.warmAgentMs);
    idle.set(session, retire);
  }

  /** Lets the agent exit. What it has detached runs on. */
  close(): Promise<void> {
    return this.#changing.runExclusive(() => this.#close());
  }

  /** Kills the agent and all that it started. */
  async kill(): Promise<void> {
    await this.#agent?.kill();
  }

  /** Also kills what earlier agents left running. */
  async destroy(): Promise<void> {
    this.#options.idle.delete(this.#options.session);
    clearTimeout(this.#timer);
    for (const agent of this.#started) await agent.kill();
    // Under the lock, to wait for a close that is under way.
    await this.#changing.runExclusive(async () => this.#agent?.home.remove());
  }

  async #retire(): Promise<void> {
    this.#options.idle.delete(this.#options.session);
    clearTimeout(this.#timer);
    const turns = this.#turns;
    // Asked outside the lock, so that no turn waits behind a CLI that does not answer.
    const hasTasks = await this.current?.hasTasks();
    if (turns !== this.#turns) return;
    if (hasTasks) this.#timer = setTimeout(() => void this.#retire(), limits.warmAgentMs);
    else await this.close();
  }

  async #close(): Promise<void> {
    const agent = this.#agent;
    this.#agent = undefined;
    if (!agent) return;
    await (await agent.process())?.close();
    await this.#options.conversation.finish();
    await agent.home.remove();
  }
}

import type { RunHeader } from "../../src/protocol/run-header.ts";
import type { Environment } from "../environment.ts";
import type { Agent } from "./adapter.ts";
import { adapterFor } from "./adapters.ts";
import { CliProcess, userFor } from "./cli-process.ts";
import type { ConversationSync } from "./conversation-sync.ts";
import { Home } from "./home.ts";
import { withSurroundings } from "./surroundings.ts";

/** How long a CLI may take to list its tasks. */
const TASKS_MS = 10_000;

interface Options {
  readonly header: RunHeader;
  readonly environment: Pick<Environment, "variables">;
  /** Names its home. */
  readonly name: string;
  readonly conversation?: ConversationSync;
}

/** Differs when a process that was started for one header cannot run the other. */
export function fingerprint(header: RunHeader, environment: Options["environment"]): string {
  const { agent, cwd, mode, approvals, instructions, mcpServers } = header;
  return JSON.stringify([
    agent,
    cwd,
    mode,
    approvals,
    instructions,
    mcpServers,
    header.trustCheckout,
    header.browser,
    header.added,
    { ...header.endpoint, model: undefined },
    adapterFor(header).fixedAtStart.map((setting) => header[setting]),
    environment.variables("agent"),
  ]);
}

/** An agent together with its process. Every call fails as soon as that has died. */
export class RunningAgent {
  readonly fingerprint: string;
  readonly home: Home;
  /** Rejects when the process has ended, or could not start. */
  readonly #ended: Promise<never>;
  readonly #spawned = Promise.withResolvers<CliProcess>();
  readonly #agent: Promise<Agent>;
  readonly #callers = new Set<(error: unknown) => void>();
  #failure: { error: unknown } | undefined;

  constructor(options: Options) {
    this.fingerprint = fingerprint(options.header, options.environment);
    this.home = new Home(userFor(options.header.mode), options.name);
    this.#agent = this.#start(options);
    this.#agent.catch(this.#spawned.reject);
    this.#ended = this.#spawned.promise.then((process) => process.ended);
    this.#ended.catch((error: unknown) => {
      this.#failure = { error };
      for (const reject of this.#callers) reject(error);
    });
  }

  get alive(): boolean {
    return !this.#failure;
  }

  call<T>(work: (agent: Agent) => Promise<T>): Promise<T> {
    if (this.#failure) return Promise.reject(this.#failure.error);
    const { promise, resolve, reject } = Promise.withResolvers<T>();
    this.#callers.add(reject);
    this.#agent.then(work).then(resolve, reject);
    return promise.finally(() => this.#callers.delete(reject));
  }

  /** Whether it has background tasks. False if it has died or does not answer. */
  async hasTasks(): Promise<boolean> {
    const { promise, resolve } = Promise.withResolvers<boolean>();
    const timer = setTimeout(resolve, TASKS_MS, false);
    this.call(async (agent) => (await agent.tasks?.()) ?? []).then(
      (tasks) => resolve(tasks.length > 0),
      () => resolve(false),
    );
    return promise.finally(() => clearTimeout(timer));
  }

  /** Undefined if it never got as far as having one. */
  process(): Promise<CliProcess | undefined> {
    return this.#spawned.promise.catch(() => undefined);
  }

  /** Ends it and all that it started. */
  async kill(): Promise<void> {
    await (await this.process())?.kill();
    await Promise.allSettled([this.#ended]);
  }

  async #start({ header, environment, conversation }: Options): Promise<Agent> {
    const { home } = this;
    const user = userFor(header.mode);
    const adapter = adapterFor(header);
    await home.empty();
    const agent = await adapter.start({
      header: withSurroundings(header),
      home: home.path,
      resume: await conversation?.restoreInto(home, adapter.conversationFormat),
      env: environment.variables(user, header.cwd),
      read: (path, maxBytes) => home.readOutside(path, maxBytes),
      write: (file, content) => home.write(file, Buffer.from(content)),
      keepConversation: async () => conversation?.sync(),
      run: async (argv) => void (await home.run(argv)),
      spawn: (argv, env, ports) => {
        const process = new CliProcess({ argv, env, user, cwd: header.cwd }, ports);
        this.#spawned.resolve(process);
        return process;
      },
    });
    conversation?.follow({
      ...agent.conversation,
      home,
      format: adapter.conversationFormat,
      flush: async () => agent.flush?.(),
    });
    return agent;
  }
}

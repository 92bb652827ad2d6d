import { Changes } from "../../src/protocol/changes.ts";
import type { ProcessStart, ProcessStatuses, StartedProcess, WatchQuery } from "../../src/protocol/daemon/processes.ts";
import { PaddockError } from "../../src/protocol/errors.ts";
import { limits } from "../../src/protocol/limits/index.ts";
import type { Daemon } from "../feature.ts";
import { Process } from "./process.ts";

/** This boot's processes. The sandbox's object names them, bounds how many run, and keeps their records. */
export class ProcessTable {
  readonly #daemon: Daemon;
  readonly #processes = new Map<string, Process>();
  /** Oldest first. */
  readonly #ended = new Set<string>();
  readonly #changes = new Changes();
  #endings = 0;

  constructor(daemon: Daemon) {
    this.#daemon = daemon;
  }

  async start(id: string, request: ProcessStart): Promise<StartedProcess> {
    // A request that was given up for lost may have arrived after all.
    const known = this.find(id);
    if (known) return known.started;
    const process = new Process(this.#daemon, request);
    this.#processes.set(id, process);
    try {
      const started = await process.started;
      void process.ended.then(() => this.#onEnded(id));
      return started;
    } catch (error) {
      process.unpace();
      this.#processes.delete(id);
      throw error;
    }
  }

  find(id: string): Process | undefined {
    return this.#processes.get(id);
  }

  get(id: string): Process {
    const process = this.find(id);
    if (!process) throw new PaddockError("not_found", `The process ${id} has ended.`);
    return process;
  }

  async watch({ version, waitMs }: WatchQuery): Promise<ProcessStatuses> {
    const current = (): string => `${this.#daemon.bootId}:${this.#endings}`;
    await this.#changes.until(() => current() !== version, waitMs);
    const processes = Array.from(this.#processes, ([id, { identity, log, ending, leftRunning }]) => ({
      id,
      started: identity,
      outputBytes: log.end,
      ending,
      leftRunning,
    }));
    return { version: current(), processes };
  }

  #onEnded(id: string): void {
    this.#ended.add(id);
    // No more than this can end before the object has heard of them, as it starts no others until then.
    const surplus = [...this.#ended].slice(0, -limits.runningProcesses);
    for (const old of surplus) {
      // What it left behind must stay within reach of a kill, for as long as it can have a record.
      if (!this.get(old).gone && this.#ended.size <= limits.processRecords) continue;
      this.get(old).unpace();
      this.#processes.delete(old);
      this.#ended.delete(old);
    }
    this.#countEnding();
    const process = this.get(id);
    if (process.leftRunning) void process.whenGone.then(() => this.#countEnding());
  }

  #countEnding(): void {
    this.#endings++;
    this.#changes.announce();
  }
}

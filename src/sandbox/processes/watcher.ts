import { inBackground, logError } from "../../objects/log.ts";
import type { OutputQuery, WatchQuery } from "../../protocol/daemon/processes.ts";
import { limits } from "../../protocol/limits/index.ts";
import type { DaemonClient } from "../machine/daemon-client.ts";
import type { Services } from "../services.ts";
import type { ProcessRecords } from "./records.ts";

/** How often the logs of running processes are copied, and so how much of them a crash can take. */
const COPY_MS = 3000;
const RETRY_MS = 500;

const TAIL: OutputQuery = { tailBytes: limits.storedLogBytes, maxBytes: limits.storedLogBytes };

/** Keeps the records up to date with the daemon while any process, or what one left behind, runs. It holds nothing awake. */
export class Watcher {
  readonly #machine: Services["machine"];
  readonly #records: ProcessRecords;
  /** Starts that are under way, of which the daemon may not know yet. */
  readonly #starting = new Map<string, Promise<unknown>>();
  /** Processes from before this object's reset, which cut off any reader that they wait for. */
  readonly #inherited: Set<string>;
  #watching = false;

  constructor({ machine, jobs, onStart }: Pick<Services, "machine" | "jobs" | "onStart">, records: ProcessRecords) {
    this.#machine = machine;
    this.#records = records;
    this.#inherited = new Set(records.running);
    // After a reset, the machine's own upkeep starts the object again if no call does.
    const resume = jobs.define("processes", async () => void this.#watch());
    onStart(async () => {
      if (records.active.length > 0) await resume.schedule(Date.now());
    });
    machine.observe({
      stopping: async (daemon) => void (await this.#copy(daemon, { waitMs: 0 })),
      stopped: (reason) => {
        if (reason === "deleted") return records.close();
        const outcome = reason === "slept" ? "slept" : "lost";
        for (const id of records.active) records.end(id, { outcome, exitCode: null });
      },
    });
  }

  /** Watches a process from its `start` on, however that turns out. */
  follow<T>(id: string, start: Promise<T>): Promise<T> {
    this.#starting.set(id, start);
    this.#watch();
    return start.finally(() => this.#starting.delete(id));
  }

  #watch(): void {
    if (!this.#watching) inBackground("watching processes", this.#loop());
  }

  async #loop(): Promise<void> {
    this.#watching = true;
    for (let version: string | undefined; this.#records.active.length > 0; ) {
      try {
        const daemon = await this.#machine.ifRunning();
        if (daemon) {
          await this.#releaseInherited(daemon);
          version = await this.#copy(daemon, { version, waitMs: COPY_MS });
        } else await scheduler.wait(RETRY_MS);
      } catch (error) {
        // A sandbox that stops breaks the connection, and that is no fault.
        await scheduler.wait(RETRY_MS);
        if (this.#records.active.length > 0) logError("reading the state of processes failed", error);
      }
    }
    this.#watching = false;
  }

  async #releaseInherited(daemon: DaemonClient): Promise<void> {
    for (const id of this.#inherited) await daemon.call("processes/unpace", { id });
    this.#inherited.clear();
  }

  /** Stores new output and endings, and returns the version that it has caught up with. */
  async #copy(daemon: DaemonClient, query: WatchQuery): Promise<string> {
    const boot = String(this.#machine.bootId());
    const missing = new Set(this.#records.active).difference(this.#starting);
    const { version, processes } = await daemon.call("processes/watch", query);
    // Whoever starts a process learns its id before anyone hears of its end.
    await Promise.allSettled(this.#starting.values());
    await scheduler.wait(0);

    const logEnds = this.#records.logEnds(boot);
    for (const { id, started, outputBytes, ending, leftRunning } of processes) {
      missing.delete(id);
      // A reset or a broken connection took the reply to its start.
      if (started && this.#records.isInDoubt(id)) this.#records.confirm(id, started);
      if (outputBytes > (logEnds.get(id) ?? outputBytes))
        this.#records.storeLog(id, await daemon.call("processes/output", { id, ...TAIL }));
      if (ending) this.#records.end(id, ending, leftRunning);
    }
    for (const id of missing) {
      if (this.#records.isInDoubt(id)) this.#records.withdraw(id);
      else this.#records.end(id, { outcome: "lost", exitCode: null });
    }
    return version;
  }
}

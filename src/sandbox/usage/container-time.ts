import { Mutex } from "async-mutex";
import type { Job } from "../../objects/jobs.ts";
import { inBackground } from "../../objects/log.ts";
import { Stored } from "../../objects/stored.ts";
import type { Run } from "../../usage/containers.ts";
import type { Spender } from "../../usage/daily-totals.ts";
import { usageOf } from "../../usage/usage.ts";
import type { Services } from "../services.ts";

/** Keeps the report out of the way of a start, and lets a clone that follows it name the repository. */
const REPORT_AFTER_MS = 2000;

type Needs = Pick<Services, "env" | "database" | "record" | "machine" | "jobs" | "events"> & { spender(): Spender };

interface State {
  /** Of the runs that have ended. */
  readonly totalMs: number;
  /** Those whose end the owner has not been told of, oldest first. */
  readonly runs: readonly Run[];
}

/** Measures how long the sandbox's containers run, and tells its owner's usage of each start and stop. */
export class ContainerTime {
  readonly #needs: Needs;
  readonly #state: Stored<State>;
  readonly #job: Job;
  readonly #reporting = new Mutex();

  constructor(needs: Needs) {
    this.#needs = needs;
    this.#state = new Stored<State>(needs.database, "container time", { totalMs: 0, runs: [] });
    this.#job = needs.jobs.define("container time", async () => void (await this.report()));
    needs.machine.observe({ changed: async () => this.#follow(), stopped: () => this.#follow() });
    needs.events.listen(({ type }) => {
      if (/^(sandbox\.updated|checkout\.)/.test(type) && this.#current()) this.#reportIn(REPORT_AFTER_MS);
    });
    needs.record.describeWith(() => ({
      containerMs: this.#state.value.totalMs + Date.now() - (this.#current()?.startedAt ?? Date.now()),
    }));
  }

  report(): Promise<void> {
    const { env, record, spender } = this.#needs;
    return this.#reporting.runExclusive(async () => {
      const { runs } = this.#state.value;
      if (runs.length === 0) return;
      await usageOf(env, record.value.owner).containers.report(record.value.id, spender(), runs);
      this.#state.update({ runs: this.#state.value.runs.filter((run) => run.endedAt === null || !runs.includes(run)) });
    });
  }

  #follow(): void {
    const isAwake = ["starting", "running", "saving"].includes(this.#needs.machine.status().state);
    const current = this.#current();
    if (isAwake === (current !== undefined)) return;
    const { totalMs, runs } = this.#state.value;
    const now = Date.now();
    this.#state.update(
      current
        ? { totalMs: totalMs + now - current.startedAt, runs: runs.with(-1, { ...current, endedAt: now }) }
        : { runs: [...runs, { startedAt: now, endedAt: null }] },
    );
    this.#reportIn(current ? 0 : REPORT_AFTER_MS);
  }

  #current(): Run | undefined {
    return this.#state.value.runs.find(({ endedAt }) => endedAt === null);
  }

  #reportIn(delayMs: number): void {
    inBackground("reporting container time", this.#job.schedule(Date.now() + delayMs));
  }
}

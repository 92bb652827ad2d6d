import type { Period } from "../src/protocol/daemon/diff-rules.ts";

/** A file's time comes from a coarse clock, which lags this one by up to a tick. */
const CLOCK_LAG_MS = 10;
const MAX_PERIODS = 1000;
/** The end of a period that is not over. */
export const OPEN = Number.MAX_SAFE_INTEGER;

/**
 * Knows when commands, file writes and turns ran, and when installs did. They all run as one user, so the time of a
 * write is all that tells an install's files from the work.
 */
export class Writers {
  readonly #periods: { from: number; to: number }[] = [];
  readonly #installs = new Map<string, Period>();
  readonly #listeners: (() => void)[] = [];
  #running = 0;

  /** Something other than an install may write files from now until `ended` settles. */
  add(ended: Promise<unknown>): void {
    if (this.#running++ === 0) this.#periods.push({ from: Date.now() - CLOCK_LAG_MS, to: OPEN });
    // Joining the two oldest can only make more files count as work.
    if (this.#periods.length > MAX_PERIODS) this.#periods.splice(0, 2, { from: 0, to: this.#periods[1]?.to ?? OPEN });
    void Promise.allSettled([ended]).then(() => {
      const current = this.#periods.at(-1);
      if (--this.#running > 0 || !current) return;
      current.to = Date.now() + 1;
      for (const listener of this.#listeners) listener();
    });
  }

  addInstall(folder: string, ended: Promise<unknown>): void {
    const period = { from: Date.now(), to: OPEN };
    this.#installs.set(folder, period);
    void Promise.allSettled([ended]).then(() => {
      period.to = Date.now() + 1;
    });
  }

  /** When anything but an install ran, from `since` on. */
  periods(since: number): Period[] {
    return this.#periods.filter(({ to }) => to >= since);
  }

  lastInstallIn(folder: string): Period | undefined {
    return this.#installs.get(folder);
  }

  /** Calls `listener` whenever a period ends. */
  onQuiet(listener: () => void): void {
    this.#listeners.push(listener);
  }
}

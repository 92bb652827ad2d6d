import type { Database } from "../objects/database.ts";
import { DAY_MS } from "../protocol/limits/units.ts";
import type { DailyTotals, Spender } from "./daily-totals.ts";

// The row of a container that has stopped stays for a day, so that a report which is repeated adds nothing.
const MIGRATIONS = [
  `CREATE TABLE containers (
     sandbox TEXT PRIMARY KEY, spender TEXT NOT NULL, counted_to INTEGER NOT NULL, running INTEGER NOT NULL,
     reported_at INTEGER NOT NULL);
   CREATE INDEX containers_by_time ON containers (running, reported_at)`,
];

/** From a container's start to its stop. */
export interface Run {
  readonly startedAt: number;
  /** Null while it runs. */
  readonly endedAt: number | null;
}

/** Counts container time. A sandbox reports only its starts and stops, and the time between is counted when it is asked for. */
export class Containers {
  readonly #database: Database;
  readonly #totals: DailyTotals;

  constructor(database: Database, totals: DailyTotals) {
    this.#database = database;
    this.#totals = totals;
    database.migrate("containers", MIGRATIONS);
  }

  /** `runs` are oldest first. */
  report(sandbox: string, spender: Spender, runs: readonly Run[]): void {
    let countedTo = this.#database.number("SELECT counted_to FROM containers WHERE sandbox = ?", sandbox);
    for (const { startedAt, endedAt } of runs) {
      this.#totals.addContainerTime(spender, Math.max(startedAt, countedTo), endedAt ?? startedAt);
      countedTo = Math.max(countedTo, endedAt ?? startedAt);
    }
    const running = Number(runs.at(-1)?.endedAt === null);
    const insert = "INSERT OR REPLACE INTO containers VALUES (?, ?, ?, ?, ?)";
    this.#database.run(insert, sandbox, JSON.stringify(spender), countedTo, running, Date.now());
    this.#database.run("DELETE FROM containers WHERE running = 0 AND reported_at < ?", Date.now() - DAY_MS);
  }

  countUpTo(now: number): void {
    const running = "running = 1 AND counted_to < ?1";
    const query = `SELECT spender, counted_to FROM containers WHERE ${running}`;
    for (const row of this.#database.all<{ spender: string; counted_to: number }>(query, now)) {
      this.#totals.addContainerTime(JSON.parse(row.spender), row.counted_to, now);
    }
    this.#database.run(`UPDATE containers SET counted_to = ?1 WHERE ${running}`, now);
  }
}

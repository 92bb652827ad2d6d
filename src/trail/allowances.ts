import type { Database } from "../objects/database.ts";
import { identityOf } from "../protocol/actor.ts";
import type { ActivityEntry } from "../protocol/api/activity.ts";
import { dayOf } from "../protocol/api/usage.ts";
import { limits } from "../protocol/limits/index.ts";

const MIGRATIONS = [
  `CREATE TABLE allowances (day TEXT, who TEXT, kind TEXT, used INTEGER NOT NULL, PRIMARY KEY (day, who, kind))`,
];

type Key = [day: string, who: string, kind: string];

/**
 * How many entries each actor has had in full today. Past that allowance, calls are only counted.
 * Each actor has its own, and then a smaller one for each operation, so a flood of one call hides no other.
 */
export class Allowances {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
    database.migrate("allowances", MIGRATIONS);
  }

  /** Lends `work` a function that counts an entry, and says whether it may be kept in full. Each count is stored once. */
  spend(work: (take: (entry: ActivityEntry) => boolean) => void): void {
    const counts = new Map<string, { key: Key; used: number }>();
    const use = (...key: Key): number => {
      const name = JSON.stringify(key);
      const used = (counts.get(name)?.used ?? this.#stored(key)) + 1;
      counts.set(name, { key, used });
      return used;
    };
    work(({ at, actor, operation, outcome }) => {
      const [day, who] = [dayOf(at), identityOf(actor)];
      if (use(day, who, "") <= limits.activityEntriesPerDay) return true;
      return (
        use(day, who, outcome === "refused" ? `refused ${operation}` : operation) <= limits.activityEntriesPerOperation
      );
    });
    for (const { key, used } of counts.values())
      this.#database.run("INSERT OR REPLACE INTO allowances VALUES (?, ?, ?, ?)", ...key, used);
  }

  forgetBefore(at: string): void {
    this.#database.run("DELETE FROM allowances WHERE day < ?", dayOf(at));
  }

  #stored(key: Key): number {
    const query = "SELECT used FROM allowances WHERE day = ? AND who = ? AND kind = ?";
    return this.#database.first<{ used: number }>(query, ...key)?.used ?? 0;
  }
}

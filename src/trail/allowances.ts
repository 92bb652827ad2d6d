import type { Database } from "../objects/database.ts";
import { identityOf } from "../protocol/actor.ts";
import type { ActivityEntry } from "../protocol/api/activity.ts";
import { limits } from "../protocol/limits/index.ts";

const MIGRATIONS = [
  `CREATE TABLE allowances (day TEXT, who TEXT, kind TEXT, used INTEGER NOT NULL, PRIMARY KEY (day, who, kind))`,
];

export function dayOf(at: string): string {
  return at.slice(0, "2000-01-01".length);
}

/**
 * How many entries each actor has had in full today. A flood uses up nobody else's allowance,
 * and hides no call of another kind.
 */
export class Allowances {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
    database.migrate("allowances", MIGRATIONS);
  }

  /** Counts the entry, and says whether it may be kept in full. */
  take({ at, actor, operation, outcome }: ActivityEntry): boolean {
    const use = (kind: string): number =>
      this.#database.number(
        "INSERT INTO allowances VALUES (?, ?, ?, 1) ON CONFLICT DO UPDATE SET used = used + 1 RETURNING used",
        dayOf(at),
        identityOf(actor),
        kind,
      );
    if (use("") <= limits.activityEntriesPerDay) return true;
    return use(outcome === "refused" ? `refused ${operation}` : operation) <= limits.activityEntriesPerOperation;
  }

  forgetBefore(at: string): void {
    this.#database.run("DELETE FROM allowances WHERE day < ?", dayOf(at));
  }
}

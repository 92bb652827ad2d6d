import type { Database } from "../objects/database.ts";
import type { AutomationRun } from "../protocol/api/automations.ts";
import { isoTime, type Page, type Paging } from "../protocol/fields.ts";
import { limits } from "../protocol/limits/index.ts";
import type { Spending } from "./spending.ts";

const MIGRATIONS = [
  `CREATE TABLE runs (
     seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, automation TEXT NOT NULL, run TEXT NOT NULL);
   CREATE INDEX runs_by_automation ON runs (automation, seq)`,
];

/** Each time that an automation started a task, or would have. */
export class Runs {
  readonly #database: Database;
  readonly #spending: Pick<Spending, "statusOf">;

  constructor(database: Database, spending: Pick<Spending, "statusOf">) {
    this.#database = database;
    this.#spending = spending;
    database.migrate("runs", MIGRATIONS);
  }

  add(automation: string, run: Omit<AutomationRun, "at">): void {
    const json = JSON.stringify({ ...run, at: isoTime(Date.now()) });
    this.#database.run("INSERT OR REPLACE INTO runs (id, automation, run) VALUES (?, ?, ?)", run.id, automation, json);
    this.#database.run(
      `DELETE FROM runs WHERE automation = ?1
       AND seq <= (SELECT seq FROM runs WHERE automation = ?1 ORDER BY seq DESC LIMIT 1 OFFSET ?2)`,
      ...[automation, limits.automationRuns],
    );
  }

  list(automation: string, paging: Paging): Page<AutomationRun> {
    return this.#database.page({
      query: "SELECT seq, run FROM runs WHERE automation = ?",
      bindings: [automation],
      order: "newest",
      paging,
      toItem: (row: { run: string }): AutomationRun => {
        const run: AutomationRun = JSON.parse(row.run);
        return { ...run, taskStatus: run.task ? this.#spending.statusOf(run.task) : undefined };
      },
    });
  }

  removeAll(automation: string): void {
    this.#database.run("DELETE FROM runs WHERE automation = ?", automation);
  }
}

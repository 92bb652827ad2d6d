import type { Database } from "../../objects/database.ts";
import type { EnvironmentStep } from "../../protocol/api/environment.ts";
import { limits } from "../../protocol/limits/index.ts";

const MIGRATIONS = ["CREATE TABLE environment_steps (name TEXT PRIMARY KEY, step TEXT NOT NULL)"];
/** Packages, tools, set-up and the services. Services that were renamed would else pile up. */
const KEPT = 3 + limits.environmentServices;

/** The last run of each step, oldest first. It can be read while the sandbox sleeps. */
export class StepLog {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
    database.migrate("environment_steps", MIGRATIONS);
  }

  list(): EnvironmentStep[] {
    const rows = this.#database.all<{ step: string }>("SELECT step FROM environment_steps ORDER BY rowid");
    return rows.map(({ step }) => JSON.parse(step));
  }

  put(step: EnvironmentStep): void {
    this.#database.run("INSERT OR REPLACE INTO environment_steps VALUES (?, ?)", step.name, JSON.stringify(step));
    const newest = "SELECT rowid FROM environment_steps ORDER BY rowid DESC LIMIT ?";
    this.#database.run(`DELETE FROM environment_steps WHERE rowid NOT IN (${newest})`, KEPT);
  }

  clear(): void {
    this.#database.run("DELETE FROM environment_steps");
  }
}

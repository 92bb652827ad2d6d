import type { Database } from "../objects/database.ts";
import type { AutomationInput, GitHubTrigger } from "../protocol/api/automations.ts";
import { PaddockError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits/index.ts";

const MIGRATIONS = ["CREATE TABLE automations (name TEXT PRIMARY KEY, definition TEXT NOT NULL)"];

export interface Definition extends AutomationInput {
  readonly updatedAt: string;
  /** For a schedule, in epoch milliseconds. */
  readonly dueAt?: number | undefined;
}

export type GitHubAutomation = Definition & { readonly on: { readonly github: GitHubTrigger } };

/** An owner's automations, as they were put. */
export class Definitions {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
    database.migrate("automations", MIGRATIONS);
  }

  list(): Definition[] {
    return this.#where("true");
  }

  forRepo(repo: string): GitHubAutomation[] {
    return this.#where("lower(definition ->> '$.on.github.repo') = lower(?)", repo) as GitHubAutomation[];
  }

  find(name: string): Definition | undefined {
    return this.#where("name = ?", name)[0];
  }

  get(name: string): Definition {
    const found = this.find(name);
    if (!found) throw new PaddockError("not_found", `There is no automation "${name}".`);
    return found;
  }

  put(definition: Definition): void {
    const { name } = definition;
    if (this.#database.number("SELECT count(*) FROM automations WHERE name != ?", name) >= limits.automations) {
      throw new PaddockError(
        "limit_exceeded",
        `An owner may have ${limits.automations} automations. Delete one first.`,
      );
    }
    this.#database.run("INSERT OR REPLACE INTO automations VALUES (?, ?)", name, JSON.stringify(definition));
  }

  remove(name: string): void {
    this.#database.run("DELETE FROM automations WHERE name = ?", this.get(name).name);
  }

  #where(condition: string, ...bindings: string[]): Definition[] {
    const query = `SELECT definition FROM automations WHERE ${condition} ORDER BY name`;
    return this.#database.all<{ definition: string }>(query, ...bindings).map((row) => JSON.parse(row.definition));
  }
}

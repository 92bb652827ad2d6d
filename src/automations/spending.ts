import type { Database } from "../objects/database.ts";
import type { Automation } from "../protocol/api/automations.ts";
import { type Cost, costOf, difference, NO_COST, sum, usedOf } from "../protocol/cost.ts";
import { DAY_MS } from "../protocol/limits/units.ts";
import { hasSettled, type Task, type TaskStatus } from "../protocol/tasks/task.ts";

// `run` is null for a task that the automation did not start, but has sent a follow-up.
const MIGRATIONS = [
  `CREATE TABLE counted_tasks (
     id TEXT PRIMARY KEY, automation TEXT NOT NULL, run TEXT UNIQUE, cost TEXT NOT NULL, status TEXT NOT NULL);
   CREATE INDEX counted_tasks_by_automation ON counted_tasks (automation);
   CREATE TABLE spending (
     automation TEXT NOT NULL, at INTEGER NOT NULL, tasks INTEGER NOT NULL,
     tokens INTEGER NOT NULL, priced_usd REAL NOT NULL, unpriced_tokens INTEGER NOT NULL);
   CREATE INDEX spending_by_time ON spending (at)`,
];

interface Row {
  readonly id: string;
  readonly automation: string;
  /** As much of its cost as has been counted. */
  readonly cost: string;
  readonly status: TaskStatus;
}

/** What counts against each automation's caps. It stays when a task or an automation is deleted. */
export class Spending {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
    database.migrate("spending", MIGRATIONS);
  }

  today(automation: string): Automation["today"] {
    const query = `SELECT total(tasks) AS tasks, total(tokens) AS tokens, total(priced_usd) AS pricedUsd,
      total(unpriced_tokens) AS unpricedTokens FROM spending WHERE automation = ? AND at > ?`;
    const row = this.#database.first<Cost & { tasks: number }>(query, automation, Date.now() - DAY_MS);
    return { tasks: row?.tasks ?? 0, ...usedOf(row ?? NO_COST) };
  }

  /** Counts what the task spends from now on. With `run`, which started it, it counts the task and all its cost. */
  count(automation: string, task: Task, run?: string): void {
    const insert = "INSERT OR IGNORE INTO counted_tasks VALUES (?, ?, ?, ?, ?) RETURNING id";
    const before = JSON.stringify(run ? NO_COST : costOf(task.usage));
    if (this.#database.first(insert, task.id, automation, run ?? null, before, task.status) && run) {
      this.#spend(automation, 1, NO_COST);
    }
    this.note(task);
  }

  note({ id, status, usage }: Task): void {
    const row = this.#row(id);
    if (!row) return;
    const counted: Cost = JSON.parse(row.cost);
    const added = difference(costOf(usage), counted);
    if (added.tokens > 0) this.#spend(row.automation, 0, added);
    const cost = JSON.stringify(sum(NO_COST, [counted, added]));
    this.#database.run("UPDATE counted_tasks SET cost = ?, status = ? WHERE id = ?", cost, status, id);
  }

  forget(task: string): void {
    this.#database.run("DELETE FROM counted_tasks WHERE id = ?", task);
  }

  statusOf(task: string): TaskStatus | undefined {
    return this.#row(task)?.status;
  }

  /** The task that the automation started last. */
  latest(automation: string): string | undefined {
    const query = "SELECT id FROM counted_tasks WHERE automation = ? AND run IS NOT NULL ORDER BY rowid DESC LIMIT 1";
    return this.#database.first<Row>(query, automation)?.id;
  }

  unsettled(automation: string): string[] {
    const rows = this.#database.all<Row>("SELECT id, status FROM counted_tasks WHERE automation = ?", automation);
    return rows.filter((row) => !hasSettled(row)).map(({ id }) => id);
  }

  #row(task: string): Row | undefined {
    return this.#database.first("SELECT * FROM counted_tasks WHERE id = ?", task);
  }

  #spend(automation: string, tasks: number, { tokens, pricedUsd, unpricedTokens }: Cost): void {
    this.#database.run("DELETE FROM spending WHERE at <= ?", Date.now() - DAY_MS);
    const insert = "INSERT INTO spending VALUES (?, ?, ?, ?, ?, ?)";
    this.#database.run(insert, automation, Date.now(), tasks, tokens, pricedUsd, unpricedTokens);
  }
}

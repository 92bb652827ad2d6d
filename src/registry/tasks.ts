import type { Database } from "../objects/database.ts";
import type { Actor } from "../protocol/actor.ts";
import type { TaskFilter } from "../protocol/api/tasks.ts";
import { PaddockError } from "../protocol/errors.ts";
import type { Page } from "../protocol/fields.ts";
import { limits } from "../protocol/limits/index.ts";
import type { TaskSummary } from "../protocol/tasks/task.ts";
import { summaryFilters } from "./list-filters.ts";

const MIGRATIONS = [
  `CREATE TABLE tasks (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, status TEXT NOT NULL, summary TEXT NOT NULL);
   CREATE INDEX tasks_by_status ON tasks (status, seq)`,
  "CREATE INDEX tasks_by_sandbox ON tasks (summary ->> 'sandbox')",
];

const UNSETTLED = "status NOT IN ('done', 'failed', 'cancelled')";

/** The newest few, and how many more there are. */
interface Sample {
  readonly items: TaskSummary[];
  readonly more: number;
}

/** An owner's tasks. Each sends its summary here, so a list wakes no object. */
export class TaskIndex {
  readonly #database: Database;

  constructor({ database }: { database: Database }) {
    this.#database = database;
    database.migrate("tasks", MIGRATIONS);
  }

  /** Its place in the order of creation, or undefined if the owner has no such task. */
  position(id: string): number | undefined {
    return this.#database.first<{ seq: number }>("SELECT seq FROM tasks WHERE id = ?", id)?.seq;
  }

  /** The sandbox in which a task works in place: null if there is none, and undefined if there is no such task. */
  placeOf(id: string): string | null | undefined {
    const query = "SELECT summary ->> 'sandbox' AS sandbox FROM tasks WHERE id = ?";
    return this.#database.first<{ sandbox: string | null }>(query, id)?.sandbox;
  }

  countIn(sandbox: string): number {
    return this.#database.number("SELECT count(*) FROM tasks WHERE summary ->> 'sandbox' = ?", sandbox);
  }

  add(summary: TaskSummary): void {
    if (this.position(summary.id) !== undefined) return;
    if (this.#database.number("SELECT count(*) FROM tasks") >= limits.tasksPerOwner) {
      throw new PaddockError("limit_exceeded", `An owner may have ${limits.tasksPerOwner} tasks. Delete some first.`);
    }
    const insert = "INSERT INTO tasks (id, status, summary) VALUES (?, ?, ?)";
    this.#database.run(insert, summary.id, summary.status, JSON.stringify(summary));
  }

  publish(summary: TaskSummary): void {
    const update = "UPDATE tasks SET status = ?, summary = ? WHERE id = ?";
    this.#database.run(update, summary.status, JSON.stringify(summary), summary.id);
  }

  ids(): string[] {
    return this.#database.all<{ id: string }>("SELECT id FROM tasks").map(({ id }) => id);
  }

  unsettledIds(): string[] {
    const query = `SELECT id FROM tasks WHERE ${UNSETTLED}`;
    return this.#database.all<{ id: string }>(query).map(({ id }) => id);
  }

  list({ status, label, branch, commit, mine: _, ...paging }: TaskFilter, creator?: Actor): Page<TaskSummary> {
    const { conditions, bindings } = summaryFilters(label, creator);
    const hasStatus = status.length > 0 ? `status IN (${status.map(() => "?").join(", ")})` : "true";
    const delivered = Object.entries({ branch, commit }).filter(([, value]) => value !== undefined);
    const hasDelivered = delivered.map(([field]) => `json_extract(summary, '$.delivery.${field}') = ?`);
    return this.#database.page({
      query: `SELECT seq, summary FROM tasks WHERE ${[hasStatus, ...conditions, ...hasDelivered].join(" AND ")}`,
      bindings: [...status, ...bindings, ...delivered.map(([, value]) => String(value))],
      order: "newest",
      paging,
      toItem: (row: { summary: string }): TaskSummary => JSON.parse(row.summary),
    });
  }

  overview(failedSince: string): { unsettled: Sample; failed: Sample } {
    const failed = this.#sample("status = 'failed' AND summary ->> 'updatedAt' >= ?", failedSince);
    return { unsettled: this.#sample(UNSETTLED), failed };
  }

  remove(id: string): void {
    this.#database.run("DELETE FROM tasks WHERE id = ?", id);
  }

  #sample(condition: string, ...bindings: string[]): Sample {
    const rows = this.#database.all<{ summary: string; total: number }>(
      `SELECT summary, count(*) OVER () AS total FROM tasks WHERE ${condition} ORDER BY summary ->> 'updatedAt' DESC LIMIT ?`,
      ...bindings,
      limits.overviewItems,
    );
    return { items: rows.map(({ summary }) => JSON.parse(summary)), more: (rows[0]?.total ?? 0) - rows.length };
  }
}

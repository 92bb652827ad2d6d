import { Mutex } from "async-mutex";
import type { Database } from "../objects/database.ts";
import type { Task, TaskSummary } from "../protocol/tasks/task.ts";

const MIGRATIONS = ["CREATE TABLE announcements (cursor INTEGER PRIMARY KEY, at TEXT NOT NULL, status TEXT NOT NULL)"];

type Status = Pick<Task, "status" | "code" | "reason">;

interface Listeners {
  readonly record: () => Task;
  readonly summary: () => TaskSummary;
  index(summary: TaskSummary): Promise<void>;
  webhooks(event: { id: string; type: `task.${Task["status"]}`; timestamp: string; data: Task }): Promise<void>;
  automations(): Promise<void>;
}

/** Tells the owner's index, webhooks and automations of a task's changes. A change of status is kept until all have taken it. */
export class Announcements {
  readonly #database: Database;
  readonly #listeners: Listeners;
  readonly #sending = new Mutex();
  #indexed: string | undefined;

  constructor(database: Database, listeners: Listeners) {
    this.#database = database;
    this.#listeners = listeners;
    database.migrate("announcements", MIGRATIONS);
  }

  get arePending(): boolean {
    return this.#database.first("SELECT 1 FROM announcements") !== undefined;
  }

  /** `cursor` is that of the change's event, which makes the webhook's id the same however often it is sent. */
  add(cursor: number, at: string, status: Status): void {
    this.#database.run("INSERT INTO announcements VALUES (?, ?, ?)", cursor, at, JSON.stringify(status));
  }

  send(): Promise<void> {
    const { record, summary, index, webhooks, automations } = this.#listeners;
    return this.#sending.runExclusive(async () => {
      const pending = this.#database.all<{ cursor: number; at: string; status: string }>("SELECT * FROM announcements");
      const current = summary();
      if (JSON.stringify(current) !== this.#indexed) await index(current);
      this.#indexed = JSON.stringify(current);
      if (pending.length > 0) await automations();
      for (const { cursor, at, status: stored } of pending) {
        const { status, code, reason }: Status = JSON.parse(stored);
        const data = { ...record(), status, code, reason };
        await webhooks({ id: `${data.id}-${cursor}`, type: `task.${status}`, timestamp: at, data });
        this.#database.run("DELETE FROM announcements WHERE cursor = ?", cursor);
      }
    });
  }
}

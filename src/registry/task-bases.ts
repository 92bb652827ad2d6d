import type { Database } from "../objects/database.ts";
import { limits } from "../protocol/limits/index.ts";
import type { CheckpointIndex } from "./checkpoints.ts";

const MIGRATIONS = [
  `CREATE TABLE task_bases (
    task TEXT NOT NULL, checkpoint TEXT NOT NULL, key TEXT, made_at INTEGER NOT NULL, base TEXT,
    PRIMARY KEY (task, checkpoint));
   CREATE INDEX task_bases_by_key ON task_bases (key, made_at);
   CREATE INDEX task_bases_by_checkpoint ON task_bases (checkpoint)`,
];

interface Services {
  readonly database: Database;
  readonly checkpoints: Pick<CheckpointIndex, "ofTask" | "remove">;
}

/** The checkpoints from which tasks' tries start, called bases. Tasks with the same `key` share one, and it goes with the last of them. */
export class TaskBases {
  readonly #services: Services;
  readonly #database: Database;

  constructor(services: Services) {
    this.#services = services;
    this.#database = services.database;
    this.#database.migrate("task_bases", MIGRATIONS);
  }

  /** `offer` lets later tasks borrow it. Its `base` is JSON that the registry only hands on. */
  hold(task: string, checkpoint: string, offer?: { key: string; base: string }): void {
    const insert = "INSERT OR REPLACE INTO task_bases VALUES (?, ?, ?, ?, ?)";
    this.#database.run(insert, task, checkpoint, offer?.key ?? null, Date.now(), offer?.base ?? null);
  }

  /** Holds the newest base that was offered under `key` for this task too, and returns it. Its owner may have deleted it. */
  borrow(task: string, key: string): string | undefined {
    const row = this.#database.first<{ checkpoint: string; made_at: number; base: string }>(
      "SELECT * FROM task_bases WHERE key = ? AND made_at > ? ORDER BY made_at DESC LIMIT 1",
      key,
      Date.now() - limits.sharedBaseMs,
    );
    if (!row) return undefined;
    const insert = "INSERT OR IGNORE INTO task_bases VALUES (?, ?, ?, ?, ?)";
    this.#database.run(insert, task, row.checkpoint, key, row.made_at, row.base);
    return row.base;
  }

  /** Lets go of all that the task holds or has taken, but for `kept`. */
  async release(task: string, kept?: string): Promise<void> {
    const { checkpoints } = this.#services;
    const query = "DELETE FROM task_bases WHERE task = ? AND checkpoint IS NOT ? RETURNING checkpoint";
    const held = this.#database
      .all<{ checkpoint: string }>(query, task, kept ?? null)
      .map(({ checkpoint }) => checkpoint);
    // A reset can come between taking a checkpoint and holding it, so its label counts too.
    const unheld = checkpoints
      .ofTask(task, held)
      .filter((id) => id !== kept && !this.#database.first("SELECT 1 FROM task_bases WHERE checkpoint = ?", id));
    await Promise.all(unheld.map((id) => checkpoints.remove(id)));
  }
}

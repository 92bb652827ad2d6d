import type { Database } from "../../objects/database.ts";
import { limits } from "../../protocol/limits/index.ts";
import type { Place } from "./comments.ts";

const MIGRATIONS = [
  `CREATE TABLE threads (task TEXT PRIMARY KEY, repo TEXT NOT NULL COLLATE NOCASE, number INTEGER, thread TEXT NOT NULL);
   CREATE INDEX threads_by_place ON threads (repo, number);
   CREATE TABLE closings (
     repo TEXT COLLATE NOCASE, number INTEGER, is_closed INTEGER NOT NULL, at INTEGER NOT NULL, PRIMARY KEY (repo, number))`,
];

/** A comment that is owed once a follow-up has been worked on. */
export interface Reply {
  readonly key: string;
  readonly number: number;
  /** What it answers, in words. */
  readonly to: string;
  /** The commit that the task had delivered by then. */
  readonly before?: string | undefined;
}

/** A task's side of a conversation on GitHub. */
export interface Thread {
  readonly task: string;
  readonly repo: string;
  readonly automation?: string | undefined;
  /** Where the console is, for links to the task. */
  readonly origin: string;
  /** The issue or pull request that the task was started from, which has its status comment. */
  readonly number?: number | undefined;
  readonly isFork?: boolean | undefined;
  readonly status?: { readonly comment: number; readonly text: string } | undefined;
  /** By GitHub's clock, how far the task has been told of the comments there. */
  readonly commentsSentUntil?: number | undefined;
  readonly replies: readonly Reply[];
  /** The commits whose failed CI has gone back to the agent. */
  readonly failedCommits: readonly string[];
  /** Its issue or its pull request was closed, so the next mention starts another task. */
  readonly isEnded?: boolean | undefined;
  /** How many attempts to comment have failed in a row. */
  readonly failures?: number | undefined;
}

export interface Closing {
  readonly isClosed: boolean;
  readonly at: number;
}

export class Threads {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
    database.migrate("threads", MIGRATIONS);
  }

  of(task: string): Thread | undefined {
    return this.#where("task = ?", task)[0];
  }

  /** Those that were started there and have not ended, newest first. */
  at({ repo, number }: Place): Thread[] {
    return this.#where("repo = ? AND number = ?", repo, number).filter(({ isEnded }) => !isEnded);
  }

  put(thread: Thread): void {
    this.#database.run(
      "INSERT INTO threads VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET thread = ?4",
      ...[thread.task, thread.repo, thread.number ?? null, JSON.stringify(thread)],
    );
    this.#trim("threads");
  }

  change(task: string, changes: Partial<Thread>): void {
    const thread = this.of(task);
    if (thread) this.put({ ...thread, ...changes });
  }

  /** The latest closing or reopening that GitHub has told of. */
  closing({ repo, number }: Place): Closing | undefined {
    const query = "SELECT is_closed, at FROM closings WHERE repo = ? AND number = ?";
    const row = this.#database.first<{ is_closed: number; at: number }>(query, repo, number);
    return row && { isClosed: row.is_closed === 1, at: row.at };
  }

  noteClosing({ repo, number }: Place, { isClosed, at }: Closing): void {
    this.#database.run("INSERT OR REPLACE INTO closings VALUES (?, ?, ?, ?)", repo, number, Number(isClosed), at);
    this.#trim("closings");
  }

  #trim(table: "threads" | "closings"): void {
    this.#database.run(
      `DELETE FROM ${table} WHERE rowid <= (SELECT max(rowid) FROM ${table}) - ?`,
      limits.tasksPerOwner,
    );
  }

  #where(condition: string, ...bindings: SqlStorageValue[]): Thread[] {
    const query = `SELECT thread FROM threads WHERE ${condition} ORDER BY rowid DESC`;
    return this.#database.all<{ thread: string }>(query, ...bindings).map((row) => JSON.parse(row.thread));
  }
}

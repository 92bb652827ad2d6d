import { PaddockError } from "../protocol/errors.ts";
import type { Page, Paging } from "../protocol/fields.ts";

/** An object's SQLite storage. */
export class Database {
  readonly #storage: DurableObjectStorage;

  constructor(storage: DurableObjectStorage) {
    this.#storage = storage;
    this.run("CREATE TABLE IF NOT EXISTS schema_versions (feature TEXT PRIMARY KEY, version INTEGER NOT NULL)");
  }

  /** Runs the steps, SQL or code, that this object has not yet had. A released step never changes: add another. */
  migrate(feature: string, steps: readonly (string | (() => void))[]): void {
    const stored = this.first<{ version: number }>("SELECT version FROM schema_versions WHERE feature = ?", feature);
    const version = stored?.version ?? 0;
    if (version === steps.length) return;
    if (version > steps.length) {
      throw new PaddockError(
        "unavailable",
        `A newer Paddock stored these ${feature} records. Deploy that version again.`,
      );
    }
    this.transaction(() => {
      for (const step of steps.slice(version)) typeof step === "string" ? this.run(step) : step();
      this.run("INSERT OR REPLACE INTO schema_versions VALUES (?, ?)", feature, steps.length);
    });
  }

  all<Row>(query: string, ...bindings: SqlStorageValue[]): Row[] {
    return this.#storage.sql.exec(query, ...bindings).toArray() as Row[];
  }

  first<Row>(query: string, ...bindings: SqlStorageValue[]): Row | undefined {
    return this.all<Row>(query, ...bindings)[0];
  }

  run(query: string, ...bindings: SqlStorageValue[]): void {
    this.all(query, ...bindings);
  }

  /** The single number that a query such as `SELECT count(*)` gives; 0 for none. */
  number(query: string, ...bindings: SqlStorageValue[]): number {
    return Number(Object.values(this.first<object>(query, ...bindings) ?? {})[0] ?? 0);
  }

  transaction<T>(work: () => T): T {
    return this.#storage.transactionSync(work);
  }

  /**
   * One page of a query that selects an integer `seq` and has no ORDER BY. Its cost does not grow
   * with the number of pages before it.
   */
  page<Row, Item>(options: {
    query: string;
    bindings?: SqlStorageValue[];
    order: "oldest" | "newest";
    paging: Paging;
    toItem(row: Row): Item;
  }): Page<Item> {
    const { query, bindings = [], order, paging, toItem } = options;
    if (paging.cursor !== undefined && !/^\d{1,15}$/.test(paging.cursor)) {
      throw new PaddockError("invalid_argument", "cursor: is not one that this list gave out.");
    }
    const [beyond, direction, start] = order === "oldest" ? [">", "ASC", -1] : ["<", "DESC", Number.MAX_SAFE_INTEGER];
    const rows = this.all<Row & { seq: number }>(
      `SELECT * FROM (${query}) WHERE seq ${beyond} ? ORDER BY seq ${direction} LIMIT ?`,
      ...bindings,
      Number(paging.cursor ?? start),
      paging.limit + 1,
    );
    const shown = rows.slice(0, paging.limit);
    return { items: shown.map(toItem), ...(rows.length > shown.length && { cursor: String(shown.at(-1)?.seq) }) };
  }
}

import type { Database } from "./database.ts";
import type { SealedValue } from "./resealing.ts";

/** One JSON value that outlives the object, read from memory and written through. */
export class Stored<Value extends object> {
  readonly #database: Database;
  readonly #key: string;
  #value: Value;

  constructor(database: Database, key: string, initial: Value) {
    database.migrate("stored", ["CREATE TABLE stored (key TEXT PRIMARY KEY, value TEXT NOT NULL)"]);
    const row = database.first<{ value: string }>("SELECT value FROM stored WHERE key = ?", key);
    this.#database = database;
    this.#key = key;
    this.#value = { ...initial, ...(row && JSON.parse(row.value)) };
  }

  get value(): Readonly<Value> {
    return this.#value;
  }

  update(changes: Partial<Value>): void {
    const value = { ...this.#value, ...changes };
    this.#database.run("INSERT OR REPLACE INTO stored VALUES (?, ?)", this.#key, JSON.stringify(value));
    this.#value = value;
  }

  /** Describes a secret that lies anywhere in the value, if there is one, for a rotation. */
  sealedValues(what: string, purpose: string, sealed: string | undefined): SealedValue[] {
    const replace = (resealed: string): void =>
      this.update(JSON.parse(JSON.stringify(this.#value), (_, each) => (each === sealed ? resealed : each)));
    return sealed === undefined ? [] : [{ what, purpose, sealed, replace }];
  }
}

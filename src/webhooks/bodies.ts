import { Buffer } from "node:buffer";
import type { Database } from "../objects/database.ts";
import { MIB } from "../protocol/limits/units.ts";

const MIGRATIONS = [
  "CREATE TABLE body_parts (id TEXT NOT NULL, start INTEGER NOT NULL, bytes BLOB NOT NULL, PRIMARY KEY (id, start))",
];

/** A row holds 2 MB at most. */
const PART_BYTES = MIB;

/** The bodies of events that are still to be delivered. Webhooks that get the same event share its body. */
export class Bodies {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
    database.migrate("webhook bodies", MIGRATIONS);
  }

  /** A body that is already stored stays as it is, so that every attempt sends the same bytes. */
  add(id: string, body: Uint8Array): void {
    if (this.#database.first("SELECT 1 FROM body_parts WHERE id = ? LIMIT 1", id)) return;
    for (let start = 0; start < body.length; start += PART_BYTES) {
      const part = new Uint8Array(body.subarray(start, start + PART_BYTES));
      this.#database.run("INSERT INTO body_parts VALUES (?, ?, ?)", id, start, part.buffer);
    }
  }

  read(id: string): Uint8Array {
    const parts = this.#database.all<{ bytes: ArrayBuffer }>(
      "SELECT bytes FROM body_parts WHERE id = ? ORDER BY start",
      id,
    );
    return Buffer.concat(parts.map(({ bytes }) => new Uint8Array(bytes)));
  }

  remove(id: string): void {
    this.#database.run("DELETE FROM body_parts WHERE id = ?", id);
  }

  totalBytes(): number {
    return this.#database.number("SELECT total(length(bytes)) FROM body_parts");
  }
}

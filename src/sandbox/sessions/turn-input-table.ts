import type { Database } from "../../objects/database.ts";
import { MIB } from "../../protocol/limits/units.ts";
import type { RunHeader } from "../../protocol/run-header.ts";
import type { Images } from "../../protocol/sessions/turn.ts";

// An input is JSON in UTF-8. With images it is larger than a row may be, so it is stored in parts.
const MIGRATIONS = [
  "CREATE TABLE turn_inputs (turn TEXT NOT NULL, part INTEGER NOT NULL, bytes BLOB NOT NULL, PRIMARY KEY (turn, part))",
];

const PART_BYTES = MIB;

/** All that a turn needs to run. */
export interface TurnInput {
  readonly header: RunHeader;
  readonly prompt: string;
  readonly images: Images;
}

/** The input of each turn that has not ended. */
export class TurnInputTable {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
    database.migrate("turn_inputs", MIGRATIONS);
  }

  add(turn: string, input: TurnInput): void {
    const bytes = new TextEncoder().encode(JSON.stringify(input));
    for (let part = 0; part * PART_BYTES < bytes.length; part++) {
      const { buffer } = bytes.slice(part * PART_BYTES, (part + 1) * PART_BYTES);
      this.#database.run("INSERT INTO turn_inputs VALUES (?, ?, ?)", turn, part, buffer);
    }
  }

  get(turn: string): TurnInput {
    const query = "SELECT bytes FROM turn_inputs WHERE turn = ? ORDER BY part";
    const parts = this.#database.all<{ bytes: ArrayBuffer }>(query, turn);
    const decoder = new TextDecoder();
    return JSON.parse(parts.map(({ bytes }) => decoder.decode(bytes, { stream: true })).join(""));
  }

  remove(turn: string): void {
    this.#database.run("DELETE FROM turn_inputs WHERE turn = ?", turn);
  }
}

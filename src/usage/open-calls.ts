import type { Database } from "../objects/database.ts";
import { type Amounts, amountsOf, NO_COST, sum } from "../protocol/cost.ts";
import { limits } from "../protocol/limits/index.ts";
import type { Charge } from "./tally.ts";

const MIGRATIONS = [
  "CREATE TABLE model_calls (id TEXT PRIMARY KEY, heard_at INTEGER NOT NULL, spender TEXT NOT NULL, progress TEXT NOT NULL)",
];

/** After so long a silence, the meter of a call is surely gone. */
const FORGET_MS = 10 * limits.meterSilenceMs;

export interface CallProgress {
  /** What the provider has stated so far. */
  readonly stated: readonly Charge[];
  /** What to charge if nothing more is heard. */
  readonly estimate: readonly Charge[];
  /** The most that it may yet add to what is stated. Absent while nobody can tell. */
  readonly held?: Amounts | undefined;
}

interface Row {
  readonly heard_at: number;
  readonly spender: string;
  readonly progress: string;
}

/** Adds a call that has ended to the totals. */
type Book<Spender> = (charges: readonly Charge[], spender: Spender, at: number) => void;

/**
 * The model calls under way, of a sandbox or of a whole owner. The platform may end a meter without notice once its
 * caller has hung up, so each call is on record from before it is sent, with an estimate to fall back on.
 */
export class OpenCalls<Spender = null> {
  readonly #database: Database;
  readonly #book: Book<Spender>;

  constructor(database: Database, book: Book<Spender>) {
    this.#database = database;
    this.#book = book;
    database.migrate("model calls", MIGRATIONS);
  }

  open(id: string, spender: Spender, progress: CallProgress, now: number): void {
    this.settleForgotten(now);
    const insert = "INSERT OR REPLACE INTO model_calls VALUES (?, ?, ?, ?)";
    this.#database.run(insert, id, now, JSON.stringify(spender), JSON.stringify(progress));
  }

  note(id: string, progress: CallProgress, now: number): void {
    const update = "UPDATE model_calls SET heard_at = ?, progress = ? WHERE id = ?";
    this.#database.run(update, now, JSON.stringify(progress), id);
  }

  /** Ends a call with its final charges. A repeat changes nothing. */
  settle(id: string, charges: readonly Charge[], now: number): void {
    const row = this.#database.first<Row>("DELETE FROM model_calls WHERE id = ? RETURNING *", id);
    if (row && charges.length > 0) this.#book(charges, JSON.parse(row.spender), now);
  }

  settleForgotten(now: number): void {
    for (const row of this.#database.all<Row>(
      "DELETE FROM model_calls WHERE heard_at < ? RETURNING *",
      now - FORGET_MS,
    )) {
      this.#book(progressOf(row).estimate, JSON.parse(row.spender), row.heard_at);
    }
  }

  /** What they have come to so far. One whose meter has fallen silent counts with its estimate. */
  charges(now: number): Charge[] {
    return this.#database
      .all<Row>("SELECT * FROM model_calls")
      .flatMap((row) => progressOf(row)[row.heard_at < now - limits.meterSilenceMs ? "estimate" : "stated"]);
  }

  amounts(now: number): Amounts {
    return amountsOf(sum(NO_COST, this.charges(now)));
  }

  /** The calls under way besides `id`, and the most that they may yet add. */
  others(id: string, now: number): { calls: number; held: Amounts } {
    const query = "SELECT * FROM model_calls WHERE id != ? AND heard_at >= ?";
    const rows = this.#database.all<Row>(query, id, now - limits.meterSilenceMs);
    const held = rows.map((row) => progressOf(row).held ?? { tokens: Infinity, usd: Infinity });
    return { calls: rows.length, held: sum({ tokens: 0, usd: 0 }, held) };
  }
}

function progressOf(row: Row): CallProgress {
  return JSON.parse(row.progress);
}

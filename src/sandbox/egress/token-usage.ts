import type { Database } from "../../objects/database.ts";
import type { TokenCounts } from "../../protocol/api/egress.ts";
import { limits } from "../../protocol/limits/index.ts";

const MIGRATIONS = [
  `CREATE TABLE settled_tokens (input INTEGER NOT NULL, output INTEGER NOT NULL);
   INSERT INTO settled_tokens VALUES (0, 0);
   CREATE TABLE open_calls (
     id TEXT PRIMARY KEY, heard_at INTEGER NOT NULL, input INTEGER NOT NULL, output INTEGER NOT NULL,
     estimated_input INTEGER NOT NULL, estimated_output INTEGER NOT NULL)`,
  "ALTER TABLE open_calls ADD held INTEGER DEFAULT 0",
];

/** After so long a silence, the meter of a call is surely gone. */
const FORGET_MS = 10 * limits.meterSilenceMs;

export interface CallProgress {
  /** What the provider has stated so far. */
  readonly stated: TokenCounts;
  /** What to charge if nothing more is heard. */
  readonly estimate: TokenCounts;
  /** The most that it may yet add to the usage. Absent while nobody can tell. */
  readonly held?: number | undefined;
}

/**
 * The tokens that a sandbox has used. The platform may end a meter without notice once its caller
 * has hung up, so each call is on record from before it is sent, with an estimate to fall back on.
 */
export class TokenUsage {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
    // Stored under this name.
    database.migrate("token ledger", MIGRATIONS);
  }

  note(id: string, { stated, estimate, held }: CallProgress, now: number): void {
    const counts = [stated, estimate].flatMap(({ inputTokens, outputTokens }) => [inputTokens, outputTokens]);
    this.#database.run(
      "INSERT OR REPLACE INTO open_calls VALUES (?, ?, ?, ?, ?, ?, ?)",
      id,
      now,
      ...counts,
      held ?? null,
    );
    const forgotten = this.#database.all<TokenCounts>(
      "DELETE FROM open_calls WHERE heard_at < ? RETURNING estimated_input AS inputTokens, estimated_output AS outputTokens",
      now - FORGET_MS,
    );
    for (const each of forgotten) this.#add(each);
  }

  /** Ends a call with its final count. A repeat changes nothing. */
  settle(id: string, counts: TokenCounts): void {
    if (this.#database.first("DELETE FROM open_calls WHERE id = ? RETURNING id", id)) this.#add(counts);
  }

  totals(now: number): TokenCounts & { tokens: number } {
    const counts = this.#database.first(
      `SELECT sum(input) AS inputTokens, sum(output) AS outputTokens FROM (
         SELECT input, output FROM settled_tokens
         UNION ALL SELECT input, output FROM open_calls WHERE heard_at >= ?1
         UNION ALL SELECT estimated_input, estimated_output FROM open_calls WHERE heard_at < ?1)`,
      now - limits.meterSilenceMs,
    ) as TokenCounts;
    return { ...counts, tokens: counts.inputTokens + counts.outputTokens };
  }

  /** The calls under way besides `id`, and the most that they may yet add to the usage. */
  others(id: string, now: number): { calls: number; heldTokens: number } {
    const open = this.#database.all<{ held: number | null }>(
      "SELECT held FROM open_calls WHERE id != ? AND heard_at >= ?",
      id,
      now - limits.meterSilenceMs,
    );
    return { calls: open.length, heldTokens: open.reduce((sum, { held }) => sum + (held ?? Infinity), 0) };
  }

  #add({ inputTokens, outputTokens }: TokenCounts): void {
    this.#database.run("UPDATE settled_tokens SET input = input + ?, output = output + ?", inputTokens, outputTokens);
  }
}

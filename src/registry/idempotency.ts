import type { Database } from "../objects/database.ts";
import type { SealedValue } from "../objects/resealing.ts";
import { PaddockError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits/index.ts";

const MIGRATIONS = [
  `CREATE TABLE idempotency_keys (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL UNIQUE, request TEXT NOT NULL,
    claimed_at INTEGER NOT NULL, result TEXT);
   CREATE INDEX idempotency_keys_by_age ON idempotency_keys (claimed_at)`,
  // `position` counts the keys of one share, so that its oldest are found without a scan.
  `ALTER TABLE idempotency_keys ADD COLUMN share TEXT NOT NULL DEFAULT '';
   ALTER TABLE idempotency_keys ADD COLUMN position INTEGER;
   UPDATE idempotency_keys SET position = seq;
   CREATE INDEX idempotency_keys_by_share ON idempotency_keys (share, position)`,
];

/** A claim that is not renewed for this long belonged to a call that died. */
export const CLAIM_MS = 30_000;

/** Stored in place of a result that could not be. */
export const RESULT_LOST = "lost";

export function resultPurpose(owner: string, key: string): string {
  return `idempotency ${owner} ${key}`;
}

type Claim = { readonly state: "granted" | "taken" } | { readonly state: "done"; readonly result: string };

/** Remembers the result of each call that carried an `Idempotency-Key`. */
export class IdempotencyKeys {
  readonly #database: Database;
  readonly #owner: string;

  constructor({ database, owner }: { database: Database; owner: string }) {
    this.#owner = owner;
    this.#database = database;
    database.migrate("idempotency", MIGRATIONS);
  }

  /** Each `share` keeps its own newest keys. A sandbox's tokens give its id, so that they push out nobody else's. */
  claim(key: string, requestHash: string, share = ""): Claim {
    const now = Date.now();
    this.#database.run("DELETE FROM idempotency_keys WHERE claimed_at < ?", now - limits.idempotencyMs);
    const row = this.#database.first<{ request: string; claimed_at: number; result: string | null }>(
      "SELECT * FROM idempotency_keys WHERE key = ?",
      key,
    );
    if (row && row.request !== requestHash) {
      throw new PaddockError("conflict", "This Idempotency-Key was used for a different request. Use a new key.");
    }
    if (row?.result) return { state: "done", result: row.result };
    if (row && now - row.claimed_at < CLAIM_MS) return { state: "taken" };

    const position = this.#database.number("SELECT max(position) FROM idempotency_keys WHERE share = ?", share) + 1;
    const insert =
      "INSERT OR REPLACE INTO idempotency_keys (key, request, claimed_at, share, position) VALUES (?, ?, ?, ?, ?)";
    this.#database.run(insert, key, requestHash, now, share, position);
    const kept = share ? limits.idempotencyKeysPerSandbox : limits.idempotencyKeys;
    this.#database.run("DELETE FROM idempotency_keys WHERE share = ? AND position <= ?", share, position - kept);
    return { state: "granted" };
  }

  renew(key: string): void {
    this.#database.run("UPDATE idempotency_keys SET claimed_at = ? WHERE key = ?", Date.now(), key);
  }

  complete(key: string, result: string): void {
    this.#database.run("UPDATE idempotency_keys SET result = ? WHERE key = ?", result, key);
  }

  abandon(key: string): void {
    this.#database.run("DELETE FROM idempotency_keys WHERE key = ?", key);
  }

  /** Results can be large, so they are read one at a time. */
  *sealedValues(): Generator<SealedValue> {
    const recent = "SELECT key FROM idempotency_keys WHERE claimed_at >= ?";
    for (const { key } of this.#database.all<{ key: string }>(recent, Date.now() - limits.idempotencyMs)) {
      const query = "SELECT result FROM idempotency_keys WHERE key = ? AND result != ?";
      const sealed = this.#database.first<{ result: string }>(query, key, RESULT_LOST)?.result;
      if (!sealed) continue;
      const update = "UPDATE idempotency_keys SET result = ? WHERE key = ? AND result = ?";
      const replace = (resealed: string): void => this.#database.run(update, resealed, key, sealed);
      yield { what: "the replies kept for repeated calls", purpose: resultPurpose(this.#owner, key), sealed, replace };
    }
  }
}

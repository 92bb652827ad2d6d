import type { Database } from "../objects/database.ts";
import type { Token } from "../protocol/api/owners.ts";
import { Changes } from "../protocol/changes.ts";
import { PaddockError, tokenEnded } from "../protocol/errors.ts";
import type { Page, Paging } from "../protocol/fields.ts";
import { limits } from "../protocol/limits/index.ts";
import { LIST_POSSIBLE_MAKERS, tokensBehind } from "./unknown-makers.ts";

const MIGRATIONS = [
  `CREATE TABLE tokens (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, hash TEXT NOT NULL UNIQUE,
    parent TEXT, sandbox TEXT, expires_at INTEGER, token TEXT NOT NULL);
   CREATE INDEX tokens_by_parent ON tokens (parent);
   CREATE INDEX tokens_by_sandbox ON tokens (sandbox);
   CREATE INDEX tokens_by_expiry ON tokens (expires_at)`,
  // A token that was made before there were roles could do all that its owner could, unless it was read-only.
  `UPDATE tokens SET token = json_set(token, '$.role', iif(token ->> 'readOnly', 'viewer', 'admin'))`,
  LIST_POSSIBLE_MAKERS,
];

const LIVE = "(expires_at IS NULL OR expires_at > ?)";

/** An owner's tokens. Only the hash of each is ever here. */
export class Tokens {
  readonly #database: Database;
  readonly #revocations = new Changes();

  constructor({ database }: { database: Database }) {
    this.#database = database;
    database.migrate("tokens", MIGRATIONS);
  }

  /** `parent` is the token that it was made with, if any. */
  add(token: Token, hash: string, parent: string | undefined): void {
    this.#database.run("DELETE FROM tokens WHERE expires_at <= ?", Date.now());
    // It was live when the request began, but a request can be held open past a revocation.
    if (parent && !this.#database.first("SELECT 1 FROM tokens WHERE id = ?", parent)) {
      throw tokenEnded();
    }
    if (this.#database.number("SELECT count(*) FROM tokens") >= limits.tokensPerOwner) {
      throw new PaddockError("limit_exceeded", `An owner may have ${limits.tokensPerOwner} tokens. Revoke one first.`);
    }
    this.#database.run(
      "INSERT INTO tokens (id, hash, parent, sandbox, expires_at, token) VALUES (?, ?, ?, ?, ?, ?)",
      token.id,
      hash,
      parent ?? null,
      token.sandbox ?? null,
      token.expiresAt === undefined ? null : Date.parse(token.expiresAt),
      JSON.stringify(token),
    );
  }

  find(hash: string): Token | undefined {
    const row = this.#database.first<{ token: string }>(
      `SELECT token FROM tokens WHERE hash = ? AND ${LIVE}`,
      hash,
      Date.now(),
    );
    return row && JSON.parse(row.token);
  }

  /** Which of these tokens have been revoked or have expired. If none has, it waits up to `waitMs` for the first. */
  async ended(ids: readonly string[], waitMs = 0): Promise<string[]> {
    const given = JSON.stringify(ids);
    const ended = (): string[] =>
      ids.filter((id) => tokensBehind(this.#database, id).some((each) => !this.#isLive(each)));
    if (waitMs > 0) {
      const firstExpiry = "SELECT min(expires_at) FROM tokens WHERE id IN (SELECT value FROM json_each(?))";
      const untilExpiryMs = (this.#database.number(firstExpiry, given) || Number.POSITIVE_INFINITY) - Date.now();
      await this.#revocations.until(() => ended().length > 0, Math.min(waitMs, untilExpiryMs));
    }
    return ended();
  }

  list(paging: Paging): Page<Token> {
    return this.#database.page({
      query: `SELECT seq, token FROM tokens WHERE ${LIVE}`,
      bindings: [Date.now()],
      order: "newest",
      paging,
      toItem: (row: { token: string }): Token => JSON.parse(row.token),
    });
  }

  /** Takes its descendants with it, or a leaked token could outlive its revocation by making another. */
  revoke(id: string): void {
    const revoked = this.#database.all(
      `WITH RECURSIVE doomed(id) AS (SELECT ? UNION SELECT tokens.id FROM tokens JOIN doomed ON parent = doomed.id)
       DELETE FROM tokens WHERE id IN doomed RETURNING id`,
      id,
    );
    if (revoked.length === 0) throw new PaddockError("not_found", `There is no token ${id}.`);
    this.#revocations.announce();
  }

  revokeForSandbox(sandboxId: string): void {
    this.#database.run("DELETE FROM tokens WHERE sandbox = ?", sandboxId);
    this.#revocations.announce();
  }

  #isLive(id: string): boolean {
    return this.#database.first(`SELECT 1 FROM tokens WHERE id = ? AND ${LIVE}`, id, Date.now()) !== undefined;
  }
}

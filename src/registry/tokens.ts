import type { Database } from "../objects/database.ts";
import type { Token } from "../protocol/api/owners.ts";
import { Changes } from "../protocol/changes.ts";
import { PaddockError, tokenEnded } from "../protocol/errors.ts";
import { isoTime, type Page, type Paging } from "../protocol/fields.ts";
import { limits } from "../protocol/limits/index.ts";
import { ROLES, type Role } from "../protocol/roles.ts";
import { LIST_POSSIBLE_MAKERS, tokensBehind } from "./old-preview-makers.ts";

const MIGRATIONS = [
  `CREATE TABLE tokens (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, hash TEXT NOT NULL UNIQUE,
    parent TEXT, sandbox TEXT, expires_at INTEGER, token TEXT NOT NULL);
   CREATE INDEX tokens_by_parent ON tokens (parent);
   CREATE INDEX tokens_by_sandbox ON tokens (sandbox);
   CREATE INDEX tokens_by_expiry ON tokens (expires_at)`,
  // A token that was made before there were roles could do all that its owner could, unless it was narrowed.
  `UPDATE tokens SET token = json_set(token, '$.role',
     CASE WHEN token ->> 'readOnly' THEN 'viewer' WHEN sandbox NOT NULL THEN 'member' ELSE 'admin' END)`,
  LIST_POSSIBLE_MAKERS,
  `ALTER TABLE tokens ADD COLUMN person TEXT;
   ALTER TABLE tokens ADD COLUMN made_by TEXT;
   CREATE INDEX tokens_by_person ON tokens (person);
   CREATE INDEX tokens_by_maker ON tokens (made_by)`,
  `ALTER TABLE tokens ADD COLUMN renewals INTEGER NOT NULL DEFAULT 0;
   ALTER TABLE tokens ADD COLUMN renewed_at INTEGER NOT NULL DEFAULT 0`,
];

const LIVE = "(expires_at IS NULL OR expires_at > ?)";
const SIGN_IN = "token ->> 'signIn' NOT NULL";

/** The token with which another is made, and its person. */
export type Maker = Pick<Token, "id" | "person" | "signIn">;

export interface NewToken {
  readonly token: Token;
  readonly hash: string;
  readonly maker?: Maker | undefined;
}

type Renewal = { readonly outcome: "renewed" | "ended" } | { readonly outcome: "reused"; readonly id: string };

/** An owner's tokens. Only the hash of each is ever here. */
export class Tokens {
  readonly #database: Database;
  readonly #revocations = new Changes();

  constructor({ database }: { database: Database }) {
    this.#database = database;
    database.migrate("tokens", MIGRATIONS);
  }

  add({ token, hash, maker }: NewToken): void {
    this.#database.run("DELETE FROM tokens WHERE expires_at <= ?", Date.now());
    // It was live when the request began, but a request can be held open past a revocation.
    if (maker && !this.#isLive(maker.id)) throw tokenEnded();
    this.#makeRoom(token);
    this.#database.run(
      "INSERT INTO tokens (id, hash, parent, sandbox, expires_at, person, made_by, token) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
      token.id,
      hash,
      maker && !maker.signIn ? maker.id : null,
      token.sandbox ?? null,
      token.expiresAt === undefined ? null : Date.parse(token.expiresAt),
      token.person ?? null,
      maker?.person === token.person ? null : (maker?.person ?? null),
      JSON.stringify(token),
    );
  }

  /** Sign-ins are counted apart, so that no number of other tokens locks a person out. */
  #makeRoom({ person = "", signIn }: Token): void {
    if (signIn) {
      const oldest = `SELECT id FROM tokens WHERE person = ? AND ${SIGN_IN} ORDER BY seq DESC LIMIT -1 OFFSET ?`;
      this.#revokeAll(`SELECT id FROM (${oldest})`, person, limits.signInsPerPerson - 1);
      return;
    }
    const count = `SELECT count(*) FROM tokens WHERE NOT (${SIGN_IN})`;
    if (this.#database.number(count) >= limits.tokensPerOwner) {
      throw new PaddockError("limit_exceeded", `An owner may have ${limits.tokensPerOwner} tokens. Revoke one first.`);
    }
    if (this.#database.number(`${count} AND person = ?`, person) >= limits.tokensPerPerson) {
      throw new PaddockError("limit_exceeded", `A person may have ${limits.tokensPerPerson} tokens. Revoke one first.`);
    }
  }

  /** The live token with this hash. Its use is noted only now and then, as the reply waits for a write. */
  use(hash: string): Token | undefined {
    const now = Date.now();
    const row = this.#database.first<{ token: string }>(
      `SELECT token FROM tokens WHERE hash = ? AND ${LIVE}`,
      hash,
      now,
    );
    if (!row) return undefined;
    const token: Token = JSON.parse(row.token);
    if (!token.lastUsedAt || now - Date.parse(token.lastUsedAt) >= limits.tokenUseMs) {
      const update = "UPDATE tokens SET token = json_set(token, '$.lastUsedAt', ?) WHERE hash = ?";
      this.#database.run(update, isoTime(now), hash);
    }
    return token;
  }

  /**
   * Extends the token behind an OAuth grant, for a client that has seen it renewed `renewals` times. If that count is out
   * of date, two parties hold the grant, and it is revoked. Only a refresh that has just been made may be repeated.
   */
  renew(hash: string, renewals: number, expiresAt: number): Renewal {
    const now = Date.now();
    const query = `SELECT id, renewals, renewed_at FROM tokens WHERE hash = ? AND ${LIVE}`;
    const row = this.#database.first<{ id: string; renewals: number; renewed_at: number }>(query, hash, now);
    if (!row) return { outcome: "ended" };
    if (renewals === row.renewals) {
      const changes =
        "renewals = renewals + 1, renewed_at = ?, expires_at = ?, token = json_set(token, '$.expiresAt', ?)";
      this.#database.run(`UPDATE tokens SET ${changes} WHERE id = ?`, now, expiresAt, isoTime(expiresAt), row.id);
      return { outcome: "renewed" };
    }
    const isRepeat = renewals > 0 && renewals === row.renewals - 1 && now - row.renewed_at < limits.mcpRefreshRepeatMs;
    if (isRepeat) return { outcome: "renewed" };
    this.revoke(row.id);
    return { outcome: "reused", id: row.id };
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

  list(paging: Paging, person?: string): Page<Token> {
    return this.#database.page({
      query: `SELECT seq, token FROM tokens WHERE ${LIVE} ${person ? "AND person = ?" : ""}`,
      bindings: [Date.now(), ...(person ? [person] : [])],
      order: "newest",
      paging,
      toItem: (row: { token: string }): Token => JSON.parse(row.token),
    });
  }

  /** The strongest role among a person's tokens. */
  strongestOf(person: string): Role | undefined {
    const query = `SELECT DISTINCT token ->> 'role' AS role FROM tokens WHERE person = ? AND ${LIVE}`;
    const held = this.#database.all<{ role: Role }>(query, person, Date.now());
    return ROLES.findLast((role) => held.some((row) => row.role === role));
  }

  isAnyPersonAdmin(): boolean {
    const query = `SELECT 1 FROM tokens WHERE person NOT NULL AND token ->> 'role' = 'admin' AND ${LIVE} LIMIT 1`;
    return this.#database.first(query, Date.now()) !== undefined;
  }

  /** Whether the token `id` is this person's, or is the token `ancestor` or one of its descendants. */
  belongsTo(id: string, person: string | undefined, ancestor: string | undefined): boolean {
    const query = `${withDescendants("SELECT ?")} SELECT 1 FROM tokens WHERE id = ? AND (person = ? OR id IN family)`;
    return this.#database.first(query, ancestor ?? null, id, person ?? null) !== undefined;
  }

  revoke(id: string): void {
    if (!this.#revokeAll("SELECT ?", id)) throw new PaddockError("not_found", `There is no token ${id}.`);
  }

  revokeEvery(): void {
    this.#revokeAll("SELECT id FROM tokens");
  }

  /** Returns the token's id, if there was one. */
  revokeByHash(hash: string): string | undefined {
    const id = this.#database.first<{ id: string }>("SELECT id FROM tokens WHERE hash = ?", hash)?.id;
    if (id) this.revoke(id);
    return id;
  }

  revokeForSandbox(sandboxId: string): void {
    this.#revokeAll("SELECT id FROM tokens WHERE sandbox = ?", sandboxId);
  }

  /** A person's tokens of these roles. One who is no longer an admin has also seen those that they made for others. */
  revokeForPerson(person: string, roles: readonly Role[]): void {
    if (roles.length === 0) return;
    const own = "SELECT id FROM tokens WHERE person = ? AND token ->> 'role' IN (SELECT value FROM json_each(?))";
    this.#revokeAll(own, person, JSON.stringify(roles));
    if (roles.includes("admin")) this.#revokeAll("SELECT id FROM tokens WHERE made_by = ?", person);
  }

  /** Takes their descendants with them, or a leaked token could outlive its revocation by making another. */
  #revokeAll(ids: string, ...bindings: SqlStorageValue[]): boolean {
    const query = `${withDescendants(ids)} DELETE FROM tokens WHERE id IN family RETURNING id`;
    const some = this.#database.all(query, ...bindings).length > 0;
    if (some) this.#revocations.announce();
    return some;
  }

  #isLive(id: string): boolean {
    return this.#database.first(`SELECT 1 FROM tokens WHERE id = ? AND ${LIVE}`, id, Date.now()) !== undefined;
  }
}

/** Defines `family` as the ids that a query selects, and those of all the tokens that were made with them. */
function withDescendants(ids: string): string {
  return `WITH RECURSIVE family(id) AS (${ids} UNION SELECT tokens.id FROM tokens JOIN family ON parent = family.id)`;
}

import type { Database } from "../objects/database.ts";
import { isoTime } from "../protocol/fields.ts";

// Paddock 0.1.0 did not record which token made a preview. Such a preview gets a stand-in for that token's id, which
// ends as soon as any token that could have made it does.

const STAND_IN = /^unknown:(\w+):(\d+)$/;

/** A step of the tokens' migrations. A revoked token leaves no row there, so those of 0.1.0 are listed apart. */
export const LIST_POSSIBLE_MAKERS = `CREATE TABLE possible_makers AS
  SELECT id, sandbox, token ->> 'createdAt' AS created_at, expires_at FROM tokens WHERE NOT token ->> 'readOnly'`;

/** With a preview's time of creation after it, in epoch milliseconds, this is its stand-in. */
export function standInPrefix(sandboxId: string): string {
  return `unknown:${sandboxId}:`;
}

/** The tokens that an id stands for. An ordinary one stands for itself. */
export function tokensBehind(database: Database, id: string): string[] {
  const [, sandboxId, madeAt] = STAND_IN.exec(id) ?? [];
  if (!sandboxId) return [id];
  const query = `SELECT id FROM possible_makers WHERE ifnull(sandbox = ?, TRUE)
    AND created_at <= ? AND ifnull(expires_at > ?, TRUE)`;
  const at = Number(madeAt);
  return database.all<{ id: string }>(query, sandboxId, isoTime(at), at).map((row) => row.id);
}

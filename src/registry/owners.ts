import type { Env } from "../env.ts";
import { PaddockError } from "../protocol/errors.ts";
import { name, type Page, type Paging } from "../protocol/fields.ts";
import { limits } from "../protocol/limits/index.ts";

// Objects cannot be listed, and a global one would be a bottleneck, so each owner leaves a mark in R2.
const PREFIX = "owners/";

type Bucket = Pick<Env, "BACKUPS">;

/** Whether anything has been stored for it since it was last deleted. */
export async function isOwner(env: Bucket, owner: string): Promise<boolean> {
  return (await env.BACKUPS.head(`${PREFIX}${owner}`)) !== null;
}

export async function noteOwner(env: Bucket, owner: string): Promise<void> {
  // R2 takes one write a second for a key.
  if (!(await isOwner(env, owner))) await env.BACKUPS.put(`${PREFIX}${owner}`, "");
}

export function forgetOwner(env: Bucket, owner: string): Promise<void> {
  return env.BACKUPS.delete(`${PREFIX}${owner}`);
}

/** In the order of their names. The cursor is the last name of the page before. */
export async function pageOfOwners(env: Bucket, { cursor, limit }: Paging): Promise<Page<string>> {
  if (!name.optional().safeParse(cursor).success) {
    throw new PaddockError("invalid_argument", "cursor: is not one that this list gave out.");
  }
  const { objects, truncated } = await env.BACKUPS.list({ prefix: PREFIX, startAfter: PREFIX + (cursor ?? ""), limit });
  const items = objects.map(({ key }) => key.slice(PREFIX.length));
  return { items, ...(truncated && { cursor: items.at(-1) }) };
}

export async function* allOwners(env: Bucket): AsyncGenerator<string> {
  let cursor: string | undefined;
  do {
    const page = await pageOfOwners(env, { cursor, limit: limits.pageItems });
    yield* page.items;
    cursor = page.cursor;
  } while (cursor);
}

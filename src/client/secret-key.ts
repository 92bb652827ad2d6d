import type { SecretKeyReport } from "../protocol/api/secret-key.ts";
import { plural } from "../protocol/quantities.ts";

/** Calls `checkSecretKey` or `rotateSecretKey` for every page of owners, and adds up the reports. */
export async function forAllOwners(
  call: (page: { cursor: string | undefined }) => Promise<SecretKeyReport>,
): Promise<SecretKeyReport> {
  const total = await call({ cursor: undefined });
  while (total.cursor !== undefined) {
    const { newest, old, unreadable, cursor } = await call({ cursor: total.cursor });
    Object.assign(total, { cursor, newest: total.newest + newest, old: total.old + old });
    total.unreadable.push(...unreadable);
  }
  return total;
}

/** What an admin should know, and do next. */
export function keyAdvice({ rotating, newest, old, unreadable }: SecretKeyReport): string {
  if (old > 0) return `Keep the old key until you have rotated. It is still in use in ${plural(old, "place")}.`;
  if (unreadable.length > 0) {
    return "Some stored secrets open with no key that is set. Put the earlier key back, or store each of them again.";
  }
  if (!rotating) return `PADDOCK_SECRET_KEY opens ${plural(newest, "stored secret")}, which is all of them.`;
  return "The old key can go. Set PADDOCK_SECRET_KEY to the new key, and then delete PADDOCK_NEXT_SECRET_KEY.";
}

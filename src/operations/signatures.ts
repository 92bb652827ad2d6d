import { Buffer } from "node:buffer";
import { createHmac, timingSafeEqual } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Env } from "../env.ts";
import { type KeyUse, keyUseOf } from "../objects/resealing.ts";
import { deriveKey, seal, secretKeys, tryToUnseal } from "../objects/sealing.ts";
import { MINUTE_MS } from "../protocol/limits/units.ts";

// Tokens and preview links are in other people's hands, so a rotation cannot sign them again. It retires the old
// key instead: what checks its signatures is kept in R2, sealed with the new key. That opens no stored secret.

/** The length of a signature in bytes, by what it signs. */
const SIGNED = { tokens: 12, previews: 32 };
type Signed = keyof typeof SIGNED;

/** The `1` is the version of the format. */
const RETIRED = "retired-keys/1/";
const PURPOSE = "retired key";

interface RetiredKey {
  /** In epoch milliseconds. */
  readonly retiredAt: number;
  /** In hex. */
  readonly keys: Record<Signed, string>;
}

/** By secret key. Without it, anyone could have R2 read with each made-up token. */
const lately = new LRUCache<string, RetiredKey[]>({ max: 2, ttl: MINUTE_MS });

export async function sign(env: Env, signed: Signed, text: string): Promise<string> {
  return signature(await deriveKey(secretKeys(env).newest, signed), signed, text);
}

/** Undefined if the signature is not ours. A retired key may have leaked, so it vouches for nothing made after `retiredAt`. */
export async function verify(
  env: Env,
  signed: Signed,
  text: string,
  given: string,
): Promise<{ retiredAt?: number } | undefined> {
  const isBy = (key: Buffer): boolean => same(given, signature(key, signed, text));
  for (const secretKey of Object.values(secretKeys(env))) if (isBy(await deriveKey(secretKey, signed))) return {};
  const retired = (await retiredKeys(env)).find(({ keys }) => isBy(Buffer.from(keys[signed], "hex")));
  return retired && { retiredAt: retired.retiredAt };
}

/** As `keyUseOf`, for the retired keys. The old key counts as in use until it is one of them, and `reseal` makes it one. */
export async function signaturesKeyUse(env: Env, reseal: boolean): Promise<KeyUse> {
  const { old } = secretKeys(env);
  const oldPath = old && `${RETIRED}${(await deriveKey(old, "name")).toString("hex")}`;
  const isRetired = !oldPath || (await env.BACKUPS.head(oldPath)) !== null;
  if (!isRetired && reseal) {
    const hex = async (signed: Signed): Promise<string> => (await deriveKey(old, signed)).toString("hex");
    const keys = { tokens: await hex("tokens"), previews: await hex("previews") };
    const retired: RetiredKey = { retiredAt: Date.now(), keys };
    await env.BACKUPS.put(oldPath, await seal(env, PURPOSE, JSON.stringify(retired)));
  }
  const values = (await storedKeys(env)).map(({ path, sealed }) => ({
    what: "the tokens and preview links from before an earlier rotation",
    purpose: PURPOSE,
    sealed,
    replace: async (resealed: string) => void (await env.BACKUPS.put(path, resealed)),
  }));
  const use = await keyUseOf(env, values, reseal);
  return isRetired || reseal ? use : { ...use, old: use.old + 1 };
}

/** Compares secrets in a time that says nothing of where they differ. */
export function same(a: string, b: string): boolean {
  const [first, second] = [Buffer.from(a), Buffer.from(b)];
  return first.length === second.length && timingSafeEqual(first, second);
}

function signature(key: Buffer, signed: Signed, text: string): string {
  return createHmac("sha256", key).update(text).digest().subarray(0, SIGNED[signed]).toString("base64url");
}

async function retiredKeys(env: Env): Promise<RetiredKey[]> {
  const cacheKey = JSON.stringify(secretKeys(env));
  const known = lately.get(cacheKey);
  if (known) return known;
  const opened = await Promise.all((await storedKeys(env)).map(({ sealed }) => tryToUnseal(env, PURPOSE, sealed)));
  const keys = opened.flatMap((each): RetiredKey[] => (each ? [JSON.parse(each.text)] : []));
  lately.set(cacheKey, keys);
  return keys;
}

async function storedKeys({ BACKUPS }: Env): Promise<{ path: string; sealed: string }[]> {
  const { objects } = await BACKUPS.list({ prefix: RETIRED });
  return Promise.all(
    objects.map(async ({ key }) => ({ path: key, sealed: (await (await BACKUPS.get(key))?.text()) ?? "" })),
  );
}

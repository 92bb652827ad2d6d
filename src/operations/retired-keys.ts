import { Buffer } from "node:buffer";
import { LRUCache } from "lru-cache";
import type { Env } from "../env.ts";
import { type KeyUse, keyUseOf } from "../objects/resealing.ts";
import { deriveKey, seal, secretKeys, tryToUnseal } from "../objects/sealing.ts";
import { MINUTE_MS } from "../protocol/limits/units.ts";

// Tokens and links are in other people's hands, so a rotation cannot make them again. It retires the old key instead:
// the keys derived from it for these purposes are kept in R2, sealed with the new key. None opens a stored secret.
export const LASTING_PURPOSES = ["tokens", "previews", "mcp access token", "mcp refresh token"];

/** The `1` is the version of the format. */
const PREFIX = "retired-keys/1/";
const PURPOSE = "retired key";

interface Retirement {
  /** In epoch milliseconds. */
  readonly retiredAt: number;
  /** In hex, by purpose. */
  readonly keys: Partial<Record<string, string>>;
}

/** By secret key. Without it, anyone could have R2 read with each made-up token. */
const cache = new LRUCache<string, Retirement[]>({ max: 2, ttl: MINUTE_MS });

/** The keys that earlier secret keys gave for a purpose. */
export async function retiredKeys(env: Env, purpose: string): Promise<{ key: Buffer; retiredAt: number }[]> {
  if (!LASTING_PURPOSES.includes(purpose)) return [];
  return (await retirements(env)).flatMap(({ keys: { [purpose]: hex }, retiredAt }) =>
    hex ? { key: Buffer.from(hex, "hex"), retiredAt } : [],
  );
}

/** As `keyUseOf`, for the retired keys. The old key counts as in use until it is one of them, and `reseal` makes it one. */
export async function retiredKeyUse(env: Env, reseal: boolean): Promise<KeyUse> {
  const { old } = secretKeys(env);
  const isPending = old !== undefined && !(await env.BACKUPS.head(await pathOf(old)));
  if (isPending && reseal) await retire(env, old);
  const values = (await stored(env)).map(({ path, sealed }) => ({
    what: "the tokens and preview links from before an earlier rotation",
    purpose: PURPOSE,
    sealed,
    replace: async (resealed: string) => void (await env.BACKUPS.put(path, resealed)),
  }));
  const use = await keyUseOf(env, values, reseal);
  return isPending && !reseal ? { ...use, old: use.old + 1 } : use;
}

async function retire(env: Env, secretKey: string): Promise<void> {
  const keys = LASTING_PURPOSES.map(async (each) => [each, (await deriveKey(secretKey, each)).toString("hex")]);
  const retirement: Retirement = { retiredAt: Date.now(), keys: Object.fromEntries(await Promise.all(keys)) };
  await env.BACKUPS.put(await pathOf(secretKey), await seal(env, PURPOSE, JSON.stringify(retirement)));
}

async function pathOf(secretKey: string): Promise<string> {
  return PREFIX + (await deriveKey(secretKey, "name")).toString("hex");
}

async function retirements(env: Env): Promise<Retirement[]> {
  const cacheKey = JSON.stringify(secretKeys(env));
  const known = cache.get(cacheKey);
  if (known) return known;
  const opened = await Promise.all((await stored(env)).map(({ sealed }) => tryToUnseal(env, PURPOSE, sealed)));
  const all = opened.flatMap((each): Retirement[] => (each ? [JSON.parse(each.text)] : []));
  cache.set(cacheKey, all);
  return all;
}

async function stored({ BACKUPS }: Env): Promise<{ path: string; sealed: string }[]> {
  const { objects } = await BACKUPS.list({ prefix: PREFIX });
  return Promise.all(
    objects.map(async ({ key }) => ({ path: key, sealed: (await (await BACKUPS.get(key))?.text()) ?? "" })),
  );
}

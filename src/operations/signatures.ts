import { Buffer } from "node:buffer";
import { createHmac, timingSafeEqual } from "node:crypto";
import type { Env } from "../env.ts";
import { deriveKey, secretKeys } from "../objects/sealing.ts";
import { retiredKeys } from "./retired-keys.ts";

/** The length of a signature in bytes, by what it signs. */
const SIGNED = { tokens: 12, previews: 32 };
type Signed = keyof typeof SIGNED;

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
  const retired = (await retiredKeys(env, signed)).find(({ key }) => isBy(key));
  return retired && { retiredAt: retired.retiredAt };
}

/** Compares secrets in a time that says nothing of where they differ. */
export function same(a: string, b: string): boolean {
  const [first, second] = [Buffer.from(a), Buffer.from(b)];
  return first.length === second.length && timingSafeEqual(first, second);
}

function signature(key: Buffer, signed: Signed, text: string): string {
  return createHmac("sha256", key).update(text).digest().subarray(0, SIGNED[signed]).toString("base64url");
}

import { Buffer } from "node:buffer";
import type { Env } from "../env.ts";
import { PaddockError } from "../protocol/errors.ts";

const FORMAT = "v1";

export type Keyed = Pick<Env, "PADDOCK_SECRET_KEY" | "PADDOCK_NEXT_SECRET_KEY">;

/** The deployment's secret keys. `newest` seals and signs. There is an `old` one only during a rotation. */
export function secretKeys({ PADDOCK_SECRET_KEY: key, PADDOCK_NEXT_SECRET_KEY: next }: Keyed): {
  newest: string;
  old?: string;
} {
  if (!key) throw new PaddockError("unavailable", "Set the Worker secret PADDOCK_SECRET_KEY to a long random value.");
  return next && next !== key ? { newest: next, old: key } : { newest: key };
}

/** A key for one purpose, derived from a secret key. */
export async function deriveKey(secretKey: string, purpose: string): Promise<Buffer> {
  const secret = await crypto.subtle.importKey("raw", Buffer.from(secretKey), "HKDF", false, ["deriveBits"]);
  const derivation = { name: "HKDF", hash: "SHA-256", salt: new Uint8Array(), info: Buffer.from(purpose) };
  return Buffer.from(await crypto.subtle.deriveBits(derivation, secret, 256));
}

/**
 * Encrypts text. It opens only with the same `purpose`, so it cannot be moved elsewhere.
 * A feature that stores the result lists it in `sealedValues`, so that a rotation finds it: see `resealing.ts`.
 */
export async function seal(env: Keyed, purpose: string, text: string): Promise<string> {
  const iv = Buffer.from(crypto.getRandomValues(new Uint8Array(12)));
  const key = await forAes(await deriveKey(secretKeys(env).newest, purpose));
  const sealed = Buffer.from(await crypto.subtle.encrypt({ name: "AES-GCM", iv }, key, Buffer.from(text)));
  return [FORMAT, iv.toString("base64url"), sealed.toString("base64url")].join(".");
}

export async function unseal(env: Keyed, purpose: string, sealed: string): Promise<string> {
  const opened = await tryToUnseal(env, purpose, sealed);
  if (opened) return opened.text;
  throw new PaddockError(
    "unavailable",
    "A stored secret does not open with this PADDOCK_SECRET_KEY. Nothing is lost: put the earlier key back, and " +
      "change it with `paddock secret-key rotate`. If that key is gone, store the secret again.",
  );
}

/** Undefined if none of the deployment's keys opens it. */
export async function tryToUnseal(
  env: Keyed,
  purpose: string,
  sealed: string,
): Promise<{ text: string; needsOldKey: boolean } | undefined> {
  const { newest, old } = secretKeys(env);
  for (const secretKey of old ? [newest, old] : [newest]) {
    const text = await openWith(await deriveKey(secretKey, purpose), sealed);
    if (text !== undefined) return { text, needsOldKey: secretKey === old };
  }
  return undefined;
}

/** Undefined unless it was sealed with this derived key. */
export async function openWith(key: Buffer, sealed: string): Promise<string | undefined> {
  const [, iv = "", data = ""] = sealed.split(".");
  const algorithm = { name: "AES-GCM", iv: Buffer.from(iv, "base64url") };
  // Decryption says that the key is wrong by failing.
  return crypto.subtle.decrypt(algorithm, await forAes(key), Buffer.from(data, "base64url")).then(
    (text) => Buffer.from(text).toString(),
    () => undefined,
  );
}

function forAes(key: Buffer): Promise<CryptoKey> {
  return crypto.subtle.importKey("raw", key, "AES-GCM", false, ["encrypt", "decrypt"]);
}

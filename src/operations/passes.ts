import type { Env } from "../env.ts";
import { openWith, seal, tryToUnseal } from "../objects/sealing.ts";
import { type ErrorCode, PaddockError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits/index.ts";
import { LASTING_PURPOSES, retiredKeys } from "./retired-keys.ts";

/** Data that a caller carries for us for a time, and can neither read nor change. */
export class Passes<Contents> {
  readonly #purpose: string;
  readonly #lifetimeMs: number;
  readonly #refusal: string;
  readonly #code: ErrorCode;

  /** `refusal` and `code` are what the bearer of a bad or expired pass is told. */
  constructor(purpose: string, lifetimeMs: number, refusal: string, code: ErrorCode = "unauthorized") {
    if (lifetimeMs > limits.signingInMs && !LASTING_PURPOSES.includes(purpose)) {
      throw new Error(`Add "${purpose}" to LASTING_PURPOSES, or a rotation of the secret key would end these passes.`);
    }
    this.#purpose = purpose;
    this.#lifetimeMs = lifetimeMs;
    this.#refusal = refusal;
    this.#code = code;
  }

  issue(env: Env, contents: Contents): Promise<string> {
    return seal(env, this.#purpose, JSON.stringify({ contents, expiresAt: Date.now() + this.#lifetimeMs }));
  }

  async open(env: Env, pass: string): Promise<Contents> {
    let text = (await tryToUnseal(env, this.#purpose, pass))?.text;
    for (const { key } of text ? [] : await retiredKeys(env, this.#purpose)) text ??= await openWith(key, pass);
    if (!text) throw new PaddockError(this.#code, this.#refusal);
    const { contents, expiresAt }: { contents: Contents; expiresAt: number } = JSON.parse(text);
    if (expiresAt <= Date.now()) throw new PaddockError(this.#code, this.#refusal);
    return contents;
  }
}

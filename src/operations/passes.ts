import type { Env } from "../env.ts";
import { seal, unseal } from "../objects/sealing.ts";
import { type ErrorCode, PaddockError } from "../protocol/errors.ts";

/** Data that a caller carries for us for a time, and can neither read nor change. */
export class Passes<Contents> {
  readonly #purpose: string;
  readonly #lifetimeMs: number;
  readonly #refusal: string;
  readonly #code: ErrorCode;

  /** `refusal` and `code` are what the bearer of a bad or expired pass is told. */
  constructor(purpose: string, lifetimeMs: number, refusal: string, code: ErrorCode = "unauthorized") {
    this.#purpose = purpose;
    this.#lifetimeMs = lifetimeMs;
    this.#refusal = refusal;
    this.#code = code;
  }

  issue(env: Env, contents: Contents): Promise<string> {
    return seal(env, this.#purpose, JSON.stringify({ contents, expiresAt: Date.now() + this.#lifetimeMs }));
  }

  async open(env: Env, pass: string): Promise<Contents> {
    const text = await unseal(env, this.#purpose, pass).catch((cause: unknown) => {
      throw new PaddockError(this.#code, this.#refusal, { cause });
    });
    const { contents, expiresAt }: { contents: Contents; expiresAt: number } = JSON.parse(text);
    if (expiresAt <= Date.now()) throw new PaddockError(this.#code, this.#refusal);
    return contents;
  }
}

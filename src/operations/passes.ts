import type { Env } from "../env.ts";
import { seal, unseal } from "../objects/sealing.ts";
import { PaddockError } from "../protocol/errors.ts";

/** Short-lived data that a caller carries for us, and can neither read nor change. */
export class Passes<Contents> {
  readonly #purpose: string;
  readonly #lifetimeMs: number;
  readonly #refusal: string;

  /** `refusal` is what the bearer of a bad or expired pass is told. */
  constructor(purpose: string, lifetimeMs: number, refusal: string) {
    this.#purpose = purpose;
    this.#lifetimeMs = lifetimeMs;
    this.#refusal = refusal;
  }

  issue(env: Env, contents: Contents): Promise<string> {
    return seal(env, this.#purpose, JSON.stringify({ contents, expiresAt: Date.now() + this.#lifetimeMs }));
  }

  async open(env: Env, pass: string): Promise<Contents> {
    const text = await unseal(env, this.#purpose, pass).catch((cause: unknown) => {
      throw new PaddockError("unauthorized", this.#refusal, { cause });
    });
    const { contents, expiresAt }: { contents: Contents; expiresAt: number } = JSON.parse(text);
    if (expiresAt <= Date.now()) throw new PaddockError("unauthorized", this.#refusal);
    return contents;
  }
}

import { DurableObject } from "cloudflare:workers";
import type { Env } from "../env.ts";
import { PaddockError } from "../protocol/errors.ts";
import { callFeature, type Reply } from "./features.ts";
import { type KeyUse, keyUseOf, sealedValuesOf } from "./resealing.ts";
import { tryToUnseal } from "./sealing.ts";

export const KEY_PROOF = "key proof";

/** What can be done to all that an object stores, whichever features it has. */
export interface Contents {
  /** `proof` is anything that the caller has just sealed for the purpose `KEY_PROOF`. */
  keyUse(options: { reseal: boolean; proof: string }): Promise<KeyUse>;
  erase(): Promise<void>;
}

/** By feature and method, a function that answers a call. */
export type Answers = Partial<Record<string, Partial<Record<string, () => unknown>>>>;

/** An object of which each owner has one. It stores nothing until it is first called, or once it is erased. */
export abstract class OwnerObject<Features extends object> extends DurableObject<Env> {
  protected readonly owner: string = String(this.ctx.id.name);
  /** The answers while it stores nothing, for calls that must not create its tables, such as a stranger's. */
  protected readonly whileEmpty: Answers = {};
  #features: Features | undefined;

  readonly #contents: Contents = {
    keyUse: async ({ reseal, proof }) => {
      // A change of secrets reaches objects some seconds after it reaches the Worker.
      if ((await tryToUnseal(this.env, KEY_PROOF, proof))?.needsOldKey !== false) {
        throw new PaddockError("unavailable", "The new key has not reached every object yet. Try again in a minute.");
      }
      return keyUseOf(this.env, sealedValuesOf(this.isEmpty() ? {} : await this.features()), reseal);
    },
    erase: async () => {
      await this.ctx.storage.deleteAlarm();
      this.#features = undefined;
      await this.ctx.storage.deleteAll();
    },
  };

  call(feature: string, method: string, args: unknown[]): Promise<Reply> {
    if (feature === "contents") return callFeature({ contents: this.#contents }, feature, method, args);
    const isAnswered = this.whileEmpty[feature]?.[method] && this.isEmpty();
    return callFeature(isAnswered ? this.whileEmpty : this.features(), feature, method, args);
  }

  /** Builds the features, which create their tables. */
  protected abstract wire(): Features;

  protected async features(): Promise<Features> {
    this.#features ??= this.wire();
    return this.#features;
  }

  protected isEmpty(): boolean {
    const hasTables = "SELECT 1 FROM sqlite_master WHERE name = 'schema_versions'";
    return !this.#features && this.ctx.storage.sql.exec(hasTables).toArray().length === 0;
  }
}

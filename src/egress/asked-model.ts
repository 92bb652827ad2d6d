import type { ModelUse } from "../metering/model-use.ts";
import { variantOf } from "../metering/stated-usage.ts";

/** Where a request names a model: its own, those to fall back on, and an advisor's. */
const MODEL_KEYS = new Set(["model", "models", "fallbacks.model", "tools.model"]);
const VARIANT_KEYS = new Set(["service_tier", "speed"]);

/**
 * The model that a request asks for. The container wrote it, so it is used only until the reply names one, and only if
 * the request cannot be read as asking for any other.
 */
export class AskedModel {
  readonly #models = new Set<string>();
  readonly #variants = new Set<string>();
  readonly #read = Promise.withResolvers<void>();
  #isRead = false;
  /** Resolves when the whole request has been seen. */
  readonly read = this.#read.promise;

  /** Gemini's is in the path. */
  constructor(path: string) {
    const [, model] = /\/models\/([^/:]+):\w+$/.exec(path) ?? [];
    if (model) this.#models.add(model);
  }

  get choice(): Pick<ModelUse, "model" | "variant"> {
    const isClear = this.#isRead && this.#models.size === 1 && this.#variants.size <= 1;
    return isClear ? { model: [...this.#models][0], variant: [...this.#variants][0] } : {};
  }

  /** Takes each text in the request's body. Two different names are as unclear as more, so no more are kept. */
  onValue(keys: readonly string[], value: string): void {
    if (keys.length > 2) return;
    const key = keys.join(".");
    if (MODEL_KEYS.has(key) && this.#models.size < 2) this.#models.add(value.replace(/^models\//, ""));
    if (VARIANT_KEYS.has(key) && this.#variants.size < 2 && variantOf(value)) this.#variants.add(value);
  }

  onEnd(): void {
    this.#isRead = true;
    this.#read.resolve();
  }
}

import type { calcPrice, ModelPrice, PriceCalculation } from "@pydantic/genai-prices";
import type { ModelUse } from "../metering/model-use.ts";
import { matchesGlob } from "../policy/patterns.ts";
import type { OwnPrice, Price } from "../protocol/api/usage.ts";
import { rounded } from "../protocol/cost.ts";
import { limits } from "../protocol/limits/index.ts";
import type { ProviderName } from "../protocol/providers.ts";
import { DATE_SUFFIX } from "./model-names.ts";
import { NEWER_PRICES } from "./newer-prices.ts";
import type { Charge } from "./tally.ts";

const MILLION = 1_000_000;
/** The highest rates in the built-in table, which are o1-pro's. */
const DEAREST = { input: 150, output: 600 };
const UNKNOWN_MODEL = "unknown";

let loaded: typeof calcPrice | undefined;

/** An owner's prices, on top of the built-in table. */
export class PriceList {
  readonly #calculate: typeof calcPrice;
  readonly #own: readonly OwnPrice[];
  readonly #provider: ProviderName | undefined;

  /** The table is loaded at its first use, as it would slow every start of the Worker. */
  static async load(own: readonly OwnPrice[], provider?: ProviderName): Promise<PriceList> {
    loaded ??= (await import("@pydantic/genai-prices")).calcPrice;
    return new PriceList(loaded, own, provider);
  }

  private constructor(calculate: typeof calcPrice, own: readonly OwnPrice[], provider: ProviderName | undefined) {
    this.#calculate = calculate;
    this.#own = own.toSorted((a, b) => exactness(b) - exactness(a));
    this.#provider = provider;
  }

  charge(use: ModelUse): Charge {
    const { inputTokens, cacheReadTokens = 0, cacheWriteTokens = 0, outputTokens } = use;
    const tokens = inputTokens + outputTokens;
    const usd = this.#usd(use);
    return {
      model: nameOf(use.model, use.variant).slice(0, limits.modelNameChars),
      ...{ tokens, inputTokens, cacheReadTokens, cacheWriteTokens, outputTokens },
      pricedUsd: rounded(usd ?? 0),
      unpricedTokens: usd === undefined ? tokens : 0,
    };
  }

  /** The most that these tokens could cost, with any model. */
  dearest({ inputTokens, outputTokens }: ModelUse): number {
    const input = this.#own.flatMap((own) => [
      own.input,
      own.cacheRead ?? 0,
      own.cacheWrite ?? 0,
      own.cacheWrite1h ?? 0,
    ]);
    const output = this.#own.map((own) => own.output);
    return (
      (inputTokens * Math.max(DEAREST.input, ...input) + outputTokens * Math.max(DEAREST.output, ...output)) / MILLION
    );
  }

  /** The rates for a short prompt. `name` is as a charge has it. */
  rates(name: string): Price | undefined {
    const own = this.#ownPrice({ model: name });
    if (own) return { ...own, source: "owner" };
    const [, model = name, variant] = /^(.+):(priority|fast|flex|audio|image)$/.exec(name) ?? [];
    const listed = this.#listed({ model, variant, inputTokens: 0, outputTokens: 0 });
    if (!listed) return undefined;
    const rate = (key: keyof ModelPrice): number | undefined => {
      const price = listed.model_price[key];
      return typeof price === "object" ? price.base : price;
    };
    return {
      model: name,
      input: rate("input_mtok") ?? 0,
      output: rate("output_mtok") ?? 0,
      cacheRead: rate("cache_read_mtok"),
      cacheWrite: rate("cache_write_mtok"),
      cacheWrite1h: rate("cache_write_1h_mtok"),
      source: "built-in",
    };
  }

  #usd(use: ModelUse): number | undefined {
    const own = this.#ownPrice(use);
    // OpenRouter's price depends on where it sends the call, so only its reply knows.
    if (!own && this.#provider === "openrouter" && use.statedUsd !== undefined) return use.statedUsd;
    const usd = own ? atOwnPrice(own, use) : this.#listed(use)?.total_price;
    return usd && usd * (use.surcharge ?? 1);
  }

  /** A price for `gpt-5` is also that of `gpt-5-2025-08-07`, which is how a reply names it. */
  #ownPrice({ model, variant }: Pick<ModelUse, "model" | "variant">): OwnPrice | undefined {
    const names = [model, model?.replace(DATE_SUFFIX, "")].map((each) => nameOf(each, variant));
    return this.#own.find((own) => names.some((name) => matchesGlob(own.model, name)));
  }

  /** The provider's own price, or else that of the model's maker, as for a model behind a gateway. */
  #listed(use: ModelUse): PriceCalculation | undefined {
    const { model, variant } = use;
    if (model === undefined) return undefined;
    const counts = {
      input_tokens: use.inputTokens,
      cache_read_tokens: use.cacheReadTokens ?? 0,
      cache_write_tokens: use.cacheWriteTokens ?? 0,
      cache_write_1h_tokens: use.cacheWrite1hTokens ?? 0,
      output_tokens: use.outputTokens,
      web_searches: use.webSearches ?? 0,
    };
    const tier = variant === undefined ? {} : { priceContext: { service_tier: variant } };
    const providerIds = new Set([this.#provider, model.includes("/") ? "openrouter" : undefined]);
    for (const table of [...Array.from(providerIds, (providerId) => ({ providerId })), { provider: NEWER_PRICES }]) {
      const found = this.#calculate(counts, model, { ...tier, ...table });
      // Some models are listed with no rates. A variant that is not listed would get the usual ones, which may be far lower.
      if (found?.model_price.input_mtok === undefined) continue;
      if (!variant || found.model.price_variants?.some(({ when }) => when.service_tier === variant)) return found;
    }
    return undefined;
  }
}

function nameOf(model = UNKNOWN_MODEL, variant?: string): string {
  return (variant ? `${model}:${variant}` : model).toLowerCase();
}

/** Of two prices that match, a whole name wins, and then the longer pattern. */
function exactness({ model }: OwnPrice): number {
  return model.length + (model.includes("*") ? 0 : limits.modelNameChars);
}

function atOwnPrice(price: OwnPrice, use: ModelUse): number {
  const { input, output, cacheRead = input, cacheWrite = input, cacheWrite1h = cacheWrite } = price;
  const { inputTokens, cacheReadTokens = 0, cacheWriteTokens = 0, cacheWrite1hTokens = 0, outputTokens } = use;
  const perMillion =
    (inputTokens - cacheReadTokens - cacheWriteTokens) * input +
    cacheReadTokens * cacheRead +
    (cacheWriteTokens - cacheWrite1hTokens) * cacheWrite +
    cacheWrite1hTokens * cacheWrite1h +
    outputTokens * output;
  return perMillion / MILLION;
}

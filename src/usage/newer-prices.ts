import type { ModelInfo, ModelPrice, Provider } from "@pydantic/genai-prices";
import { DATE_SUFFIX } from "./model-names.ts";

/** Dollars for a million tokens. */
type Rates = readonly [input: number, cacheRead: number, output: number];

const LONG_PROMPT_TOKENS = 272_000;

function claude([input, cacheRead, output]: Rates): Pick<ModelInfo, "prices"> {
  const writes = { cache_write_mtok: 1.25 * input, cache_write_1h_mtok: 2 * input };
  return {
    prices: { input_mtok: input, cache_read_mtok: cacheRead, output_mtok: output, ...writes, web_searches_kcount: 10 },
  };
}

function gpt([input, cacheRead, output]: Rates): Pick<ModelInfo, "prices" | "price_variants"> {
  const at = (factor: number): ModelPrice => {
    const rate = (base: number, whenLong: number): ModelPrice[string] => ({
      base: factor * base,
      tiers: [{ start: LONG_PROMPT_TOKENS, price: factor * base * whenLong }],
    });
    return {
      input_mtok: rate(input, 2),
      cache_read_mtok: rate(cacheRead, 2),
      cache_write_mtok: rate(1.25 * input, 2),
      output_mtok: rate(output, 1.5),
    };
  };
  const tiers = Object.entries({ flex: 0.5, priority: 2, fast: 2 });
  return {
    prices: at(1),
    price_variants: tiers.map(([tier, factor]) => ({ when: { service_tier: tier }, prices: at(factor) })),
  };
}

// List prices of December 2026. Sonnet 5.6's cache reads are taken to cost what Sonnet 5.5's do.
const MODELS = {
  "claude-fable-5-2": claude([8, 0.2, 40]),
  "claude-opus-5-6": claude([4, 0.2, 20]),
  "claude-sonnet-5-6": claude([2, 0.1, 10]),
  "gpt-6.3-astra": gpt([8, 0.4, 40]),
  "gpt-6.2-astra": gpt([8, 0.4, 40]),
  "gpt-6.2-sol": gpt([2, 0.1, 10]),
  "gpt-6.1-terra": gpt([1, 0.05, 5]),
};

/** Models that the image's agents offer, their defaults included, and that the library lacks. Drop a row once it has it. */
export const NEWER_PRICES: Provider = {
  id: "newer",
  name: "Newer models",
  api_pattern: "",
  models: Object.entries(MODELS).map(([id, prices]) => ({
    id,
    match: { regex: `^${id.replace(".", "\\.")}($|${DATE_SUFFIX.source})` },
    ...prices,
  })),
};

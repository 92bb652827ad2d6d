import * as z from "zod";
import type { ModelUse } from "./model-use.ts";

// How each wire format states what a call used. Their fields do not clash, so a gateway that mixes them is read too.

/** Anthropic's price for `inference_geo: "us"`. */
const US_ONLY_SURCHARGE = 1.1;

const count = z.int().min(0).catch(0);
export const optionalText = z.string().min(1).optional().catch(undefined);
const optionalUsd = z.number().min(0).optional().catch(undefined);

/** An object whose fields all have defaults, and which may itself be missing. */
function part<Shape extends z.ZodRawShape>(shape: Shape): z.ZodCatch<z.ZodObject<Shape>> {
  const object = z.object(shape);
  return object.catch(object.parse({}));
}

const details = part({ cached_tokens: count, cache_write_tokens: count, audio_tokens: count });

const counts = z.object({
  // Anthropic's Messages, and OpenAI's Responses. The first counts the cache beside the input, and the second within it.
  input_tokens: count,
  output_tokens: count,
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
  cache_creation: part({ ephemeral_1h_input_tokens: count }),
  server_tool_use: part({ web_search_requests: count }),
  input_tokens_details: details,
  // Chat Completions.
  prompt_tokens: count,
  completion_tokens: count,
  total_tokens: count,
  prompt_tokens_details: details,
  completion_tokens_details: details,
  prompt_cache_hit_tokens: count,
});

const statement = counts.extend({
  speed: optionalText,
  inference_geo: optionalText,
  // OpenRouter's. With the user's own key, the upstream bills its part itself.
  cost: optionalUsd,
  is_byok: z.boolean().catch(false),
  cost_details: part({ upstream_inference_cost: optionalUsd }),
  // A compaction's tokens, or an advisor's, are only here.
  iterations: z.array(counts.extend({ model: optionalText })).catch([]),
});

export interface Statement {
  readonly whole: ModelUse;
  /** Where present, these are what is billed, each by itself. */
  readonly iterations: readonly ModelUse[];
}

/** The `usage` of Messages, Responses and Chat Completions. */
export const statedUsage = statement.transform((stated): Statement => {
  const { speed, inference_geo, cost, is_byok, cost_details, iterations } = stated;
  const hasAudio = stated.prompt_tokens_details.audio_tokens + stated.completion_tokens_details.audio_tokens > 0;
  const whole = {
    ...useOf(stated),
    variant: hasAudio ? "audio" : variantOf(speed),
    surcharge: inference_geo === "us" ? US_ONLY_SURCHARGE : undefined,
    statedUsd: cost === undefined ? undefined : cost + (is_byok ? (cost_details.upstream_inference_cost ?? 0) : 0),
  };
  return { whole, iterations: iterations.map((each) => ({ ...useOf(each), model: each.model })) };
});

function useOf(stated: z.output<typeof counts>): ModelUse {
  const { cache_read_input_tokens: read, cache_creation_input_tokens: written, prompt_tokens, total_tokens } = stated;
  const [chat, responses] = [stated.prompt_tokens_details, stated.input_tokens_details];
  const inputTokens = Math.max(prompt_tokens, stated.input_tokens + read + written);
  return {
    inputTokens,
    cacheReadTokens: Math.max(read, chat.cached_tokens, responses.cached_tokens, stated.prompt_cache_hit_tokens),
    cacheWriteTokens: Math.max(written, chat.cache_write_tokens, responses.cache_write_tokens),
    cacheWrite1hTokens: stated.cache_creation.ephemeral_1h_input_tokens,
    // Some endpoints count reasoning only in the total.
    outputTokens: Math.max(stated.output_tokens, stated.completion_tokens, total_tokens - inputTokens),
    webSearches: stated.server_tool_use.web_search_requests,
  };
}

const modalities = z.array(part({ modality: z.string().catch(""), tokenCount: count })).catch([]);

/** Gemini's `usageMetadata`. */
export const usageMetadata = z
  .object({
    promptTokenCount: count,
    toolUsePromptTokenCount: count,
    cachedContentTokenCount: count,
    candidatesTokenCount: count,
    thoughtsTokenCount: count,
    promptTokensDetails: modalities,
    candidatesTokensDetails: modalities,
  })
  .transform((stated): Statement => {
    const dearer = [
      ...stated.promptTokensDetails.filter(({ modality }) => modality === "AUDIO"),
      ...stated.candidatesTokensDetails.filter(({ modality }) => modality === "AUDIO" || modality === "IMAGE"),
    ];
    const whole = {
      inputTokens: stated.promptTokenCount + stated.toolUsePromptTokenCount,
      cacheReadTokens: stated.cachedContentTokenCount,
      outputTokens: stated.candidatesTokenCount + stated.thoughtsTokenCount,
      variant: dearer.find(({ tokenCount }) => tokenCount > 0)?.modality.toLowerCase(),
    };
    return { whole, iterations: [] };
  });

/** Undefined for a `service_tier` or a `speed` that has the usual price. */
export function variantOf(tier: string | undefined): string | undefined {
  return /^(auto|default|standard(_only)?|on_demand)$/i.test(tier ?? "default") ? undefined : tier;
}

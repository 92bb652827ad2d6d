/** What one model used in a call. */
export interface ModelUse {
  readonly model?: string | undefined;
  /** A way of running it that has a price of its own, such as `priority`. */
  readonly variant?: string | undefined;
  /** Cache reads and writes included. */
  readonly inputTokens: number;
  readonly cacheReadTokens?: number;
  readonly cacheWriteTokens?: number;
  /** Those of the cache writes that are kept for an hour. */
  readonly cacheWrite1hTokens?: number;
  readonly outputTokens: number;
  readonly webSearches?: number;
  /** Multiplies the price. */
  readonly surcharge?: number | undefined;
  /** What the reply says that it cost. */
  readonly statedUsd?: number | undefined;
}

export function tokensOf(uses: readonly ModelUse[]): number {
  return uses.reduce((total, { inputTokens, outputTokens }) => total + inputTokens + outputTokens, 0);
}

/** Counts are running totals, and a later statement may leave out what an earlier one had. */
export function merged(earlier: ModelUse, later: ModelUse): ModelUse {
  const highest = (key: `${string}Tokens` & keyof ModelUse): number => Math.max(earlier[key] ?? 0, later[key] ?? 0);
  const inputTokens = highest("inputTokens");
  // The parts are held within their wholes, whatever an endpoint says.
  const cacheWriteTokens = Math.min(highest("cacheWriteTokens"), inputTokens);
  return {
    model: later.model ?? earlier.model,
    variant: later.variant ?? earlier.variant,
    surcharge: later.surcharge ?? earlier.surcharge,
    statedUsd: later.statedUsd ?? earlier.statedUsd,
    inputTokens,
    cacheReadTokens: Math.min(highest("cacheReadTokens"), inputTokens - cacheWriteTokens),
    cacheWriteTokens,
    cacheWrite1hTokens: Math.min(highest("cacheWrite1hTokens"), cacheWriteTokens),
    outputTokens: highest("outputTokens"),
    webSearches: Math.max(earlier.webSearches ?? 0, later.webSearches ?? 0),
  };
}

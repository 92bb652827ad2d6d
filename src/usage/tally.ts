import type { UsedInDetail } from "../protocol/api/usage.ts";
import { type Cost, NO_COST, usedOf } from "../protocol/cost.ts";

/** A cost, with its tokens by kind. */
export interface Tally extends Cost {
  /** Cache reads and writes included. */
  readonly inputTokens: number;
  readonly cacheReadTokens: number;
  readonly cacheWriteTokens: number;
  readonly outputTokens: number;
}

export const NO_TALLY: Tally = { ...NO_COST, inputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0, outputTokens: 0 };

/** What one model's part in a call came to. Most calls have one. */
export interface Charge extends Tally {
  readonly model: string;
}

export function inDetail(tally: Tally): UsedInDetail {
  const { inputTokens, cacheReadTokens, cacheWriteTokens, outputTokens } = tally;
  return { ...usedOf(tally), inputTokens, cacheReadTokens, cacheWriteTokens, outputTokens };
}

export const usageLimits = {
  /** How many tokens of a model with no price count as one dollar against `budget.usd` and `monthlyUsd`. */
  unpricedTokensPerUsd: 20_000,
  /** The largest budget in dollars, `monthlyUsd`, or price of a million tokens. */
  maxUsd: 1_000_000,
  /** Prices that one owner sets. */
  ownPrices: 200,
  /** A model's name, in a price or in a report. A report cuts a longer one. */
  modelNameChars: 200,
  /** The days for which an owner's usage is kept. */
  keptUsageDays: 731,
  /** The days that a usage report covers, unless `since` is given. */
  defaultUsageDays: 30,
} as const;

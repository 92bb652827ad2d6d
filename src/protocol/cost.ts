import { limits } from "./limits/index.ts";
import { dollars, plural } from "./quantities.ts";

// The arithmetic of tokens, dollars and budgets, which the meter, tasks, automations and their views share.

export const UNITS = ["tokens", "usd"] as const;
export type Unit = (typeof UNITS)[number];

/** It is spent when either of its limits is reached. */
export type Budget = { [Key in Unit]?: number | undefined };
export type Amounts = Record<Unit, number>;

/** What model calls came to, in a form that adds up. */
export interface Cost {
  readonly tokens: number;
  /** For the models that have a price. */
  readonly pricedUsd: number;
  readonly unpricedTokens: number;
}

export const NO_COST: Cost = { tokens: 0, pricedUsd: 0, unpricedTokens: 0 };

/** A cost as callers see it. The last two are present where `usd` is null. */
export interface Used {
  readonly tokens: number;
  readonly usd: number | null;
  readonly pricedUsd?: number | undefined;
  readonly unpricedTokens?: number | undefined;
}

export function usedOf({ tokens, pricedUsd, unpricedTokens }: Cost): Used {
  const usd = rounded(pricedUsd);
  return unpricedTokens > 0 ? { tokens, usd: null, pricedUsd: usd, unpricedTokens } : { tokens, usd };
}

export function costOf({ tokens, usd, pricedUsd = usd ?? 0, unpricedTokens = 0 }: Used): Cost {
  return { tokens, pricedUsd, unpricedTokens };
}

/** Adds up each of the fields that `zero` has. */
export function sum<Key extends string>(
  zero: Record<Key, number>,
  all: readonly Record<NoInfer<Key>, number>[],
): Record<Key, number> {
  const total = { ...zero };
  for (const key of Object.keys(zero) as Key[]) total[key] = rounded(all.reduce((so, each) => so + each[key], 0));
  return total;
}

/** How much each field has grown since `earlier`. */
export function difference<Key extends string>(
  later: Record<Key, number>,
  earlier: Record<Key, number>,
): Record<Key, number> {
  const grown = { ...later };
  for (const key of Object.keys(later) as Key[]) grown[key] = Math.max(rounded(later[key] - earlier[key]), 0);
  return grown;
}

/** To a billionth, so that sums of dollars compare as they do on paper. */
export function rounded(amount: number): number {
  return Number(amount.toFixed(9));
}

/** What a cost takes from a budget. A model with no price is never free, so its tokens take dollars too. */
export function amountsOf({ tokens, pricedUsd, unpricedTokens }: Cost): Amounts {
  return { tokens, usd: rounded(pricedUsd + unpricedTokens / limits.unpricedTokensPerUsd) };
}

/** A budget in the same units, with each limit changed. */
export function mapBudget(budget: Budget, change: (limit: number, unit: Unit) => number): Budget {
  const limited = UNITS.flatMap((unit) => (budget[unit] === undefined ? [] : [[unit, budget[unit]] as const]));
  return Object.fromEntries(limited.map(([unit, limit]) => [unit, rounded(change(limit, unit))]));
}

/** The lower limit in each unit. */
export function smallerOf(budget: Budget | null, other: Budget): Budget {
  return { ...budget, ...mapBudget(other, (limit, unit) => Math.min(limit, budget?.[unit] ?? limit)) };
}

/** A unit in which `used` has reached the budget, if there is one. */
export function spentUnit(budget: Budget | null, used: Amounts): Unit | undefined {
  return UNITS.find((unit) => budget?.[unit] !== undefined && used[unit] >= budget[unit]);
}

export function describeAmount(amount: number, unit: Unit): string {
  return unit === "usd" ? dollars(amount) : plural(amount, "token");
}

/** Such as `$5.00 or 1,000 tokens`. */
export function describeBudget({ usd, tokens }: Budget): string {
  return [usd !== undefined && dollars(usd), tokens !== undefined && plural(tokens, "token")]
    .filter(Boolean)
    .join(" or ");
}

/** Such as `$1.20`, `no price`, or `$1.20 + unpriced`. */
export function describeUsd({ usd, pricedUsd }: Used): string {
  if (usd !== null) return dollars(usd);
  return pricedUsd ? `${dollars(pricedUsd)} + unpriced` : "no price";
}

/** Such as `1,204,332 tokens ($1.20 of $5.00)`. */
export function describeUse(used: Used, budget: Budget | null): string {
  const usd = `${describeUsd(used)}${budget?.usd === undefined ? "" : ` of ${dollars(budget.usd)}`}`;
  const most = budget?.tokens;
  const tokens =
    most === undefined
      ? plural(used.tokens, "token")
      : `${used.tokens.toLocaleString("en")} of ${plural(most, "token")}`;
  return `${tokens} (${usd})`;
}

export function describeUnpriced(tokens: number): string {
  const { usd } = amountsOf({ ...NO_COST, unpricedTokens: tokens });
  return `${plural(tokens, "token")} went to a model with no price. Against a limit in dollars they count as ${dollars(usd)}.`;
}

import { amountsOf, type Budget, mapBudget, rounded, UNITS, type Unit } from "../../protocol/cost.ts";
import { stepOfTry, tryAt } from "./rounds.ts";
import type { TaskState } from "./state.ts";

// A task's budget is divided among its tries' sandboxes, each of which holds its agent to its share.

/** The limit of a turn that may spend no more. */
export const NOTHING_MORE: Budget = { tokens: 0 };

/** What the try may have used in all at the end of its next turn. Undefined if it must wait, as there is no more. */
export function limitOfNextTurn(state: TaskState, index: number): Budget | null | undefined {
  const { budget } = state.settings;
  if (state.round?.monthSpentUntil !== undefined) return undefined;
  if (budget === null) return null;
  const waiting = state.tries.filter(
    ({ prompt, stage }, other) => stepOfTry(state, other)?.do !== "turn" && prompt && stage !== "finished",
  );
  const share = mapBudget(budget, (limit, unit) => {
    const part = (limit - promised(state, unit)) / Math.max(waiting.length, 1);
    return unit === "tokens" ? Math.ceil(part) : part;
  });
  if (UNITS.some((unit) => (share[unit] ?? 1) <= 0)) return undefined;
  const used = amountsOf(tryAt(state, index).cost);
  return mapBudget(share, (part, unit) => used[unit] + part);
}

/** Turns that were promised more than the new budget allows get no more, and go on with new shares if there are any. */
export function changeBudget(state: TaskState, budget: Budget | null): void {
  state.settings.budget = budget;
  if (UNITS.every((unit) => promised(state, unit) <= (budget?.[unit] ?? Infinity))) return;
  for (const step of state.steps) if (step.do === "turn") step.limit = NOTHING_MORE;
}

export function mayNotSpend(limit: Budget | null): boolean {
  return limit?.tokens === 0;
}

/** What the tries have used, or may yet use in the turns under way. */
function promised(state: TaskState, unit: Unit): number {
  const amounts = state.tries.map(({ cost }, index) => {
    const step = stepOfTry(state, index);
    const isSpending = step?.do === "turn" && !mayNotSpend(step.limit);
    return Math.max(amountsOf(cost)[unit], isSpending ? (step.limit?.[unit] ?? Infinity) : 0);
  });
  return rounded(amounts.reduce((total, each) => total + each, 0));
}

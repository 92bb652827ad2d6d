import { limits } from "../../protocol/limits/index.ts";
import type { Delivery } from "../../protocol/tasks/task.ts";
import type { StepResults } from "./facts.ts";
import { bestTry, revisionOf } from "./ranking.ts";
import { resumeFromBest, start, tryAt } from "./rounds.ts";
import type { CatchUp, Outcome, Round, TaskState, Try } from "./state.ts";

// What happens once every try has finished: the best is picked, and delivered if it may be.

export function conclude(state: TaskState, round: Round): void {
  state.best ??= bestTry(state);
  round.outcome = outcomeOf(state, round);
  if (!round.outcome) start(state, { do: "deliver", try: Number(state.best) });
}

/** Undefined if a delivery comes first. */
function outcomeOf(state: TaskState, round: Round): Outcome | undefined {
  const best = state.best === undefined ? undefined : tryAt(state, state.best);
  if (!best?.result) {
    const failure = best?.failure ?? state.tries.find((each) => each.failure)?.failure;
    return failure ? { status: "failed", ...failure } : { status: "cancelled" };
  }
  if (round.mode === "plan") return { status: "done" };
  const { problem, check, changes } = best.result;
  if (problem !== undefined) return { status: "failed", code: "work_unfinished", reason: problem };
  if (check?.passed === false && !round.byHand?.waivesCheck) {
    const reason =
      "The check failed, so nothing was delivered. Send a follow-up, or read the diff and deliver it by hand.";
    return { status: "failed", code: "check_failed", reason };
  }
  const hasWork = changes.files > 0 || state.delivery !== undefined;
  return hasWork && state.settings.delivery.deliver !== "diff" ? undefined : { status: "done" };
}

export function delivered(state: TaskState, round: Round, each: Try, result: StepResults["deliver"]): void {
  if ("delivery" in result) {
    pushed(state, each, result.delivery);
    round.outcome ??= { status: "done" };
  } else if (round.outcome) {
    // It was stopped meanwhile, and nothing was pushed.
  } else if ("blocked" in result) {
    round.blocked = result.blocked;
  } else if (++round.catchUps > limits.catchUps) {
    const reason = `The branch moved ${round.catchUps} times during the delivery. Deliver again once it is still.`;
    round.outcome = { status: "failed", code: "delivery_failed", reason };
  } else {
    each.beforeCatchUp ??= each.result;
    resumeFromBest(each);
    catchUpWith(state, each, result.catchUp);
  }
}

export function catchUpWith(state: TaskState, each: Try, catchUp: CatchUp | undefined): void {
  state.branchIsShared ||= catchUp !== undefined;
  if (catchUp?.of === "branch") {
    state.pushes = [...state.pushes, { from: catchUp.from, to: catchUp.to }].slice(-limits.watchedPushes);
  }
  Object.assign(each, { catchUp, stage: "open" });
}

export function pushed(state: TaskState, each: Try, delivery: Delivery): void {
  state.delivery = delivery;
  each.beforeCatchUp = undefined;
  const revision = revisionOf(each);
  for (const same of [revision, each.latest].filter((other) => other?.id === revision?.id)) {
    if (same) same.lineage = { base: same.lineage.base, parents: [delivery.commit] };
  }
}

/** A round that ends with conflicts unresolved leaves the try with the diff that it had before. */
export function abandonCatchUp(each: Try): void {
  const { beforeCatchUp, result } = each;
  each.beforeCatchUp = undefined;
  if (!beforeCatchUp || (result && result.problem === undefined)) return;
  Object.assign(each, { result: beforeCatchUp, catchUp: undefined, conflicts: [], needsRestore: true });
}

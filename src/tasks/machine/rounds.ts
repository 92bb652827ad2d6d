import { PaddockError } from "../../protocol/errors.ts";
import { revisionOf } from "./ranking.ts";
import type { Lineage, Message, Outcome, Round, Step, TaskState, Try, Work } from "./state.ts";

// What the parts of the state machine share. Like them, these change a draft of the state, which `next` has copied.

export function start(state: TaskState, work: Work): void {
  state.steps.push({ ...work, id: String(++state.stepCount), queued: work.do === "prepare" });
  if (work.do !== "release" && work.do !== "expire") state.holds = "machines";
}

export function stepOfTry({ steps }: TaskState, index: number): Step | undefined {
  return steps.find((step) => "try" in step && step.try === index);
}

export function tryAt({ tries }: TaskState, index: number): Try {
  const found = tries[index];
  if (!found) throw new PaddockError("invalid_argument", `try: this task's tries are 0 to ${tries.length - 1}.`);
  return found;
}

export function lineageOf({ base }: TaskState, { catchUp, latest }: Try): Lineage {
  const commit = String(base?.commit);
  return catchUp?.lineage ?? latest?.lineage ?? { base: commit, parents: [commit] };
}

export function isOutOfTime({ settings: { timeoutMs }, workedMs }: TaskState): boolean {
  return timeoutMs !== null && workedMs >= timeoutMs;
}

export function newRound(fields: Pick<Round, "mode" | "byHand">): Round {
  return { ...fields, catchUps: 0, agentStarted: false };
}

/** Has a try go on from its best revision, with a clean slate. */
export function resumeFromBest(each: Try): void {
  const best = revisionOf(each);
  each.needsRestore ||= best?.id !== each.latest?.id;
  Object.assign(each, {
    latest: best,
    result: undefined,
    failure: undefined,
    cancelled: false,
    fixes: 0,
    resumptions: 0,
  });
}

/** The first prompt goes to every try, and a follow-up to the best. */
export function beginRound(state: TaskState, { id, mode }: Message): void {
  state.mode = mode;
  state.round = newRound({ mode });
  for (const each of state.best === undefined ? state.tries : [tryAt(state, state.best)]) {
    resumeFromBest(each);
    each.prompt = { message: id };
    each.stage = state.delivery && mode === "build" ? "compare" : "open";
  }
}

/** Ends a round early. A turn that is under way is cancelled, and what it has done so far is collected. */
export function stopRound(state: TaskState, round: Round, outcome: Outcome): void {
  round.outcome = outcome;
  round.blocked = undefined;
  // A push cannot be called back, so a delivery runs to its end and is recorded.
  const runsOn = (step: Step): boolean =>
    ["collect", "release", "expire"].includes(step.do) || (step.do === "deliver" && !step.queued);
  const stopped = state.steps.filter((step) => !runsOn(step));
  state.steps = state.steps.filter(runsOn);
  for (const [index, each] of state.tries.entries()) {
    if (each.stage === "finished") continue;
    const wasInTurn = stopped.some((step) => step.do === "turn" && step.try === index && !step.queued);
    each.stage = (wasInTurn && round.mode === "build") || each.stage === "collect" ? "collect" : "finished";
    Object.assign(each, { cancelled: true, waitsFor: undefined });
  }
}

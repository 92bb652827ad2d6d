import { limits } from "../../protocol/limits/index.ts";
import type { TaskCode } from "../../protocol/tasks/task.ts";
import { obey } from "./commands.ts";
import type { Fact, Report } from "./facts.ts";
import { abandonCatchUp, catchUpWith, conclude, delivered, pushed } from "./outcome.ts";
import { bestTry } from "./ranking.ts";
import { beginRound, isOutOfTime, start, stopRound, tryAt } from "./rounds.ts";
import type { Failure, Message, Round, Settings, Step, TaskState, Try } from "./state.ts";
import { isWorking, statusOf } from "./status.ts";
import { advanceTry, checked, collected, merged, newTry, opened, turnEnded } from "./tries.ts";

/** These would fail every try in the same way, so they end the whole round. */
const FAIL_EVERY_TRY: readonly TaskCode[] = ["check_not_found", "setup_failed"];

export function initialState(fields: { settings: Settings; tries: number; message: Message }, now: number): TaskState {
  const state: TaskState = {
    format: 1,
    settings: fields.settings,
    shown: { status: "queued" },
    mode: fields.message.mode,
    tries: Array.from({ length: fields.tries }, newTry),
    branchIsShared: false,
    pushes: [],
    messages: [fields.message],
    steps: [],
    stepCount: 0,
    holds: "records",
    workedMs: 0,
    changedAt: now,
  };
  return next(state, { type: "tick" }, now);
}

/**
 * Decides all that a task does, and does none of it. The new state's `steps` are what must be under way. A report
 * of any other step is ignored, so one that comes twice or too late does no harm.
 */
export function next(previous: TaskState, fact: Fact, now: number): TaskState {
  const state = structuredClone(previous);
  if (isWorking(state.shown)) state.workedMs += now - state.changedAt;
  if (state.round) state.changedAt = now;

  if ("step" in fact) takeReport(state, fact);
  else obey(state, fact);
  advance(state, now);

  state.shown = statusOf(state);
  if (state.round) state.changedAt = now;
  return state;
}

/** When a `tick` would next change something. */
export function nextDeadline({ round, shown, settings, workedMs, changedAt, holds }: TaskState): number | undefined {
  if (!round) return holds === "sandbox" ? changedAt + limits.taskSandboxMs : undefined;
  const isTimed = settings.timeoutMs !== null && isWorking(shown) && !round.outcome;
  return isTimed ? changedAt + Number(settings.timeoutMs) - workedMs : round.monthSpentUntil;
}

function takeReport(state: TaskState, report: Report): void {
  const step = state.steps.find(({ id }) => id === report.step);
  if (!step) return;
  if (report.type === "done" || report.type === "failed") state.steps = state.steps.filter((each) => each !== step);
  if (report.type === "queued") step.queued = report.queued;
  if (report.type === "waitsFor" && "try" in step) tryAt(state, step.try).waitsFor = report.waitsFor;
  if (report.type === "pushed" && "try" in step) pushed(state, tryAt(state, step.try), report.delivery);
  if (report.type === "agentStarted" && state.round) state.round.agentStarted = true;
  if (report.type === "failed") takeFailure(state, step, report.failure);
  if (report.type === "done") takeResult(state, step, report);
}

function takeResult(state: TaskState, step: Step, done: Extract<Report, { type: "done" }>): void {
  const { round } = state;
  if (done.do === "release") state.holds = "sandbox";
  if (done.do === "expire")
    Object.assign(state, { holds: "records", base: done.result.baseKept ? state.base : undefined });
  if (done.do === "baseline") state.baseline = done.result.check;
  if (!round) return;
  if (done.do === "prepare" && "base" in done.result) state.base = done.result.base;
  if (done.do === "prepare" && "blocked" in done.result) round.blocked = done.result.blocked;
  if (!("try" in step)) return;

  const each = tryAt(state, step.try);
  if (done.do === "compare") catchUpWith(state, each, done.result.catchUp);
  if (done.do === "open") opened(state, each, done.result);
  if (done.do === "merge") merged(each, done.result);
  if (done.do === "turn" && !("quotaChanged" in step)) round.monthSpentUntil ??= done.result.monthSpentUntil;
  if (done.do === "turn") turnEnded(state, round, each, step.id, done.result);
  if (done.do === "collect") collected(state, round, each, done.result);
  if (done.do === "check") checked(state, round, each, done.result);
  if (done.do === "deliver") delivered(state, round, each, done.result);
  if (done.do === "collect") round.agentStarted = true;
}

/** A step that the runner has given up on fails its try, or else the round. */
function takeFailure(state: TaskState, step: Step, failure: Failure): void {
  const { round } = state;
  if (step.do === "release" || step.do === "expire") {
    // Whatever could not be deleted is tried again at the next expiry.
    state.holds = "sandbox";
  } else if (step.do === "baseline" && !FAIL_EVERY_TRY.includes(failure.code)) {
    // The base's tests may crash their machine, and that may be what the task is there to fix.
    state.baseline = { id: step.id, passed: false, exitCode: null, durationMs: 0 };
  } else if ("try" in step && step.do !== "deliver" && !FAIL_EVERY_TRY.includes(failure.code)) {
    Object.assign(tryAt(state, step.try), { stage: "finished", failure, waitsFor: undefined });
  } else if (round && !round.outcome) {
    stopRound(state, round, { status: "failed", ...failure });
  }
}

function advance(state: TaskState, now: number): void {
  const message = state.round || isOutOfTime(state) ? undefined : state.messages.shift();
  if (message) beginRound(state, message);
  // New work would race with the deletions.
  if (state.steps.some((step) => step.do === "release" || step.do === "expire")) return;
  const { round, settings } = state;
  if (!round) {
    const isDue = state.isClosed || now >= state.changedAt + limits.taskSandboxMs;
    delete state.isClosed;
    if (state.holds !== "sandbox" || !isDue) return;
    state.changedAt = now;
    start(state, { do: "expire" });
    return;
  }

  if (!round.outcome && isOutOfTime(state)) {
    const reason = `The task ran out of its ${settings.timeoutMs} ms. Its diff so far is kept.`;
    stopRound(state, round, { status: "failed", code: "timed_out", reason });
  }
  if (now >= (round.monthSpentUntil ?? Infinity)) round.monthSpentUntil = undefined;
  if (!round.blocked) work(state, round);
  if (state.steps.length === 0) windDown(state, round, now);
}

function work(state: TaskState, round: Round): void {
  const isUnderWay = (kind: Step["do"]): boolean => state.steps.some((step) => step.do === kind);
  if (!state.base) {
    if (!round.outcome && !isUnderWay("prepare")) start(state, { do: "prepare" });
    return;
  }
  for (const [index, each] of state.tries.entries()) advanceTry(state, round, each, index);
  if (round.outcome) return;

  const haveFinished = state.tries.every(({ stage }) => stage === "finished");
  // If the agent changed nothing, the baseline is what says whether the check passes.
  const isBaselineUseless = haveFinished && state.tries.every(({ checks, result }) => checks.length === 0 && !result);
  if (isBaselineUseless) state.steps = state.steps.filter((step) => step.do !== "baseline");
  else if (
    state.settings.hasCheck &&
    round.mode === "build" &&
    round.agentStarted &&
    !state.baseline &&
    !isUnderWay("baseline")
  ) {
    start(state, { do: "baseline" });
  }
  if (haveFinished && state.steps.length === 0) conclude(state, round);
}

/** With nothing under way, a task lets its machines go, and only then shows that it waits or has settled. */
function windDown(state: TaskState, round: Round, now: number): void {
  if (round.outcome) state.best ??= bestTry(state);
  if (round.outcome) for (const each of state.tries) abandonCatchUp(each);
  if (round.outcome && state.messages.length > 0 && !isOutOfTime(state)) {
    state.round = undefined;
    advance(state, now);
  } else if (state.holds === "machines" || (round.outcome && !round.isReleased)) {
    // With no best try, a sandbox in which an agent has worked may hold what could not be collected.
    const isNeeded = ({ cost }: Try, index: number): boolean =>
      state.best === undefined ? cost.tokens > 0 : index === state.best;
    const keep = state.tries.flatMap((each, index) => (!round.outcome || isNeeded(each, index) ? [index] : []));
    round.isReleased = round.outcome !== undefined;
    // A follow-up in place starts from the sandbox as it is by then.
    if (state.settings.inPlace) state.base = undefined;
    start(state, { do: "release", keep: state.settings.inPlace ? [] : keep });
  } else if (round.outcome) {
    if (round.outcome.status === "failed" && round.outcome.code === "setup_failed") state.base = undefined;
    Object.assign(state, { shown: round.outcome, round: undefined, changedAt: now });
    advance(state, now);
  }
}

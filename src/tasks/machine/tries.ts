import { NO_COST } from "../../protocol/cost.ts";
import { limits } from "../../protocol/limits/index.ts";
import type { TaskCode } from "../../protocol/tasks/task.ts";
import { limitOfNextTurn, NOTHING_MORE } from "./budget.ts";
import type { StepResults } from "./facts.ts";
import { betterOf, isAcceptable } from "./ranking.ts";
import { lineageOf, start, stepOfTry } from "./rounds.ts";
import { type Failure, NO_WORK, type Revision, type Round, type TaskState, type Try } from "./state.ts";

// One try's way through a round: open its sandbox, take in others' commits, a turn, collect the diff, check it.

/** After these the turn's prompt is given again. The last is a wake that found the owner's quota full. */
const TEMPORARY_FAILURES: readonly TaskCode[] = ["container_lost", "sandbox_slept", "limit_exceeded"];

export function newTry(): Try {
  return {
    cost: NO_COST,
    fixes: 0,
    resumptions: 0,
    stage: "finished",
    conflicts: [],
    checks: [],
    needsRestore: false,
    isNewSession: true,
    cancelled: false,
  };
}

/** Starts the try's next step, unless it has one under way or must wait for budget. */
export function advanceTry(state: TaskState, round: Round, each: Try, index: number): void {
  const { stage } = each;
  if (stage === "finished" || stepOfTry(state, index)) return;
  const limit = limitOfNextTurn(state, index);
  if (each.prompt && stage !== "collect" && limit === undefined) return;
  if (stage !== "turn") {
    start(state, { do: stage, try: index });
    return;
  }
  // A plan may run the tests and so write, which is why its workspace is thrown away.
  each.needsRestore ||= round.mode === "plan";
  each.turnEndedAt = undefined;
  round.byHand = undefined;
  // A task with a time limit of its own is not also held to the usual one of a turn.
  const timeoutMs = state.settings.timeoutMs === null ? undefined : limits.turnMs;
  start(state, { do: "turn", try: index, limit: limit === undefined ? NOTHING_MORE : limit, timeoutMs });
}

export function opened(
  { settings }: TaskState,
  each: Try,
  { sandbox, session, wasRestored }: StepResults["open"],
): void {
  if (wasRestored && each.prompt && each.latest?.changes.files) each.prompt = { ...each.prompt, wasRestored };
  each.isNewSession = !settings.inPlace && (each.isNewSession || session !== each.session);
  Object.assign(each, { sandbox, session, needsRestore: false });
  each.stage = each.catchUp ? "merge" : each.prompt ? "turn" : "collect";
}

export function merged(each: Try, { conflicts }: StepResults["merge"]): void {
  if (conflicts.length > 0) each.conflicts = conflicts;
  if (each.catchUp && (each.prompt || conflicts.length > 0)) {
    each.prompt = { ...each.prompt, caughtUp: { of: each.catchUp.of, conflicts } };
  }
  each.turnEndedAt = undefined;
  each.stage = each.prompt ? "turn" : "collect";
}

export function turnEnded(state: TaskState, round: Round, each: Try, turn: string, ending: StepResults["turn"]): void {
  Object.assign(each, { waitsFor: undefined, turnEndedAt: ending.endedAt });
  if (ending.hasText) each.answer = turn;
  const code = ending.status === "timed_out" ? "timed_out" : (ending.code ?? "agent_error");
  const failure: Failure = { code, reason: ending.reason ?? "The agent's turn was cancelled." };

  if (ending.status === "done") each.isNewSession = false;
  else if (TEMPORARY_FAILURES.includes(code) && resume(state, each, failure)) return;
  else if (code === "budget_exceeded" && !state.settings.inPlace) each.prompt = { ...each.prompt, resumedAfter: code };
  else if (ending.status === "cancelled") each.cancelled = true;
  else each.failure = failure;

  // Collecting would wake a sandbox that its user has put to sleep, or that has no room to wake.
  each.stage = state.settings.inPlace && TEMPORARY_FAILURES.includes(code) ? "finished" : "collect";
  if (round.mode === "plan") planEnded(state, each, ending);
  else each.completedPrompt = ending.status === "done";
}

/** Nothing is collected of a plan but the agent's words. */
function planEnded(state: TaskState, each: Try, { status, code, endedAt }: StepResults["turn"]): void {
  each.stage = code === "budget_exceeded" && !each.failure ? "open" : "finished";
  if (status !== "done") return;
  const unchanged: Revision = each.latest ?? { ...NO_WORK, at: endedAt, lineage: lineageOf(state, each) };
  Object.assign(each, { prompt: undefined, latest: unchanged, result: unchanged });
}

/** Has the try open its sandbox and go on, unless that has happened too often. */
function resume({ settings }: TaskState, each: Try, { code }: Failure): boolean {
  if (settings.inPlace || ++each.resumptions > limits.resumptions) return false;
  each.prompt &&= { ...each.prompt, resumedAfter: code };
  Object.assign(each, { stage: "open", completedPrompt: false });
  return true;
}

export function collected(state: TaskState, round: Round, each: Try, result: StepResults["collect"]): void {
  const isStopped = each.cancelled || each.failure !== undefined;
  if (result === "lost") {
    const failure: Failure = {
      code: "container_lost",
      reason: "The container kept crashing before its work was saved.",
    };
    if (!isStopped && resume(state, each, failure)) return;
    Object.assign(each, { stage: "finished", needsRestore: true, failure: isStopped ? each.failure : failure });
    return;
  }
  const described = { answer: each.answer, message: round.byHand?.message };
  const revision: Revision = { ...result.revision, lineage: lineageOf(state, each), ...described };
  if (each.completedPrompt) Object.assign(each, { prompt: undefined, completedPrompt: false, resumptions: 0 });
  Object.assign(each, { latest: revision, catchUp: undefined });
  if (revision.problem === undefined) each.conflicts = [];

  const hasWork = revision.changes.files > 0 || state.delivery !== undefined;
  if (isStopped) each.stage = "finished";
  else if (each.prompt) each.stage = "open";
  else if (state.settings.hasCheck && hasWork && revision.problem === undefined) each.stage = "check";
  else judge(state, round, each, revision);
}

export function checked(
  state: TaskState,
  round: Round,
  each: Try,
  { check, review, tree }: StepResults["check"],
): void {
  if (!each.latest) return;
  Object.assign(each.latest, review, { check, tree });
  each.checks = [...each.checks, check].slice(-limits.keptChecks);
  judge(state, round, each, each.latest);
}

/** Keeps the better revision, and sends what is wrong with this one back to the agent while it has fixes left. */
function judge(state: TaskState, round: Round, each: Try, revision: Revision): void {
  each.result = state.settings.inPlace ? revision : betterOf(each.result, revision, state);
  const needsFix = round.byHand?.waivesCheck ? revision.problem !== undefined : !isAcceptable(revision);
  if (!needsFix || each.fixes >= state.settings.fixes) {
    each.stage = "finished";
    return;
  }
  each.fixes++;
  each.prompt = revision.problem === undefined ? { failedCheck: revision.check } : { problem: revision.problem };
  each.stage = "open";
}

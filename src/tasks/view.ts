import { NO_COST, sum, type Used, usedOf } from "../protocol/cost.ts";
import { isoTime } from "../protocol/fields.ts";
import { shortened } from "../protocol/plain-text.ts";
import { splitAnswer } from "../protocol/tasks/answer.ts";
import type { CheckResult, Task, TaskSummary, TaskTry, WaitingMessage } from "../protocol/tasks/task.ts";
import { flagsOf, isAcceptable, revisionOf } from "./machine/ranking.ts";
import { stepOfTry } from "./machine/rounds.ts";
import type { Check, TaskState, Try } from "./machine/state.ts";
import type { StoredMessage } from "./records.ts";
import type { TaskServices } from "./services.ts";
import { choiceOf } from "./spec.ts";

// A task as its callers see it.

const TITLE_CHARS = 100;
const QUEUED_PROMPT_CHARS = 2000;

type Sources = Pick<TaskServices, "spec" | "state" | "records">;

export function summaryOf({ spec, state, records }: Sources): TaskSummary {
  const { id, source, sandbox, createdAt, createdBy } = spec();
  const { shown, delivery, changedAt } = state();
  const [firstLine = ""] = records.firstPrompt().trim().split(/\r?\n/, 1);
  return {
    id,
    title: shortened(firstLine, TITLE_CHARS),
    ...shown,
    repo: source.repo && { url: source.repo.url, ref: source.repo.ref },
    sandbox: source.place?.sandbox,
    delivery,
    usage: usageOf(state()),
    labels: sandbox.labels,
    createdAt,
    createdBy,
    updatedAt: isoTime(changedAt),
  };
}

export function recordOf(sources: Sources, cursor: number): Task {
  const { spec, state, records } = sources;
  const { settings, baseline, tries, best, mode } = state();
  return {
    ...summaryOf(sources),
    prompt: records.firstPrompt(),
    mode,
    check: spec().check,
    approvals: spec().session.approvals,
    deliver: settings.delivery.deliver ?? "diff",
    budget: settings.budget,
    containerMs: records.note("containerMs", "all") ?? 0,
    timeoutMs: settings.timeoutMs ?? undefined,
    workedMs: state().workedMs,
    egress: spec().sandbox.egress,
    baseline: baseline && withOutput(sources, baseline),
    tries: tries.map((each, index) => tryOf(sources, each, index)),
    best,
    ...waitingMessagesOf(sources),
    answeredRequests: records.answeredRequests(),
    reachedHosts: records.hosts("allowed"),
    blockedHosts: records.hosts("denied"),
    cursor,
  };
}

function waitingMessagesOf(sources: Sources): Pick<Task, "queuedMessages" | "unheardMessages"> {
  const { records } = sources;
  const { messages: queue, tries } = sources.state();
  const starting = tries.flatMap((each) => (each.stage === "finished" ? [] : records.unheardIn(each)));
  const shown = ({ id, prompt, mode }: StoredMessage): WaitingMessage => ({
    id,
    prompt: shortened(prompt, QUEUED_PROMPT_CHARS),
    mode,
  });
  const unheard = records.messages(QUEUED_PROMPT_CHARS + 1, { onlyUnheard: true });
  return {
    queuedMessages: queue.flatMap(({ id }) => records.message(id) ?? []).map(shown),
    unheardMessages: unheard
      .filter(({ id }) => !queue.some((each) => each.id === id))
      .map((each) => ({
        ...shown(each),
        status: starting.includes(each.id) ? "starting" : each.standing === "withdrawn" ? "withdrawn" : "dropped",
      })),
  };
}

export function usageOf({ tries }: TaskState): Used {
  return usedOf(
    sum(
      NO_COST,
      tries.map(({ cost }) => cost),
    ),
  );
}

export function withOutput({ records }: Sources, check: Check): CheckResult {
  return { ...check, output: records.note("output", check.id) ?? "" };
}

function tryOf(sources: Sources, each: Try, index: number): TaskTry {
  const { spec, state, records } = sources;
  const revision = revisionOf(each);
  const answer = records.note("answer", each.answer);
  return {
    ...choiceOf(spec(), index),
    sandbox: each.sandbox,
    session: each.session,
    turn: records.note("turn", String(index)),
    ...statusOfTry(sources, each, index),
    text: answer && splitAnswer(answer).text,
    revision: revision?.id,
    changes: revision?.changes,
    added: revision?.added,
    flags: revision ? [...flagsOf(revision, state())] : [],
    artifacts: records.note("artifacts", String(index))?.items.length ?? 0,
    checks: each.checks.map((check) => withOutput(sources, check)),
    check: revision?.check?.id,
    requests: each.waitsFor ? records.requests(index) : [],
    usage: usedOf(each.cost),
  };
}

function statusOfTry({ state }: Sources, each: Try, index: number): Pick<TaskTry, "status" | "code" | "reason"> {
  const { stage, waitsFor, failure, cancelled, result } = each;
  const step = stepOfTry(state(), index);
  if (waitsFor) return { status: "waiting", code: waitsFor };
  if (stage !== "finished") {
    if (!state().base || step?.queued) return { status: "queued" };
    if (!step) return { status: "waiting", code: "budget_exceeded" };
    return { status: stage === "check" ? "checking" : "working" };
  }
  if (failure) return { status: "failed", ...failure };
  if (cancelled || !result) return { status: "cancelled" };
  if (isAcceptable(result) || state().mode === "plan") return { status: "done" };
  return result.problem
    ? { status: "failed", code: "work_unfinished", reason: result.problem }
    : { status: "failed", code: "check_failed" };
}

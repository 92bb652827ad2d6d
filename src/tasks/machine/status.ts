import { hasSettled, type TaskStatus } from "../../protocol/tasks/task.ts";
import type { Status, Step, TaskState } from "./state.ts";

/** In the order in which they win where several steps are under way. */
const STATUS_DURING: readonly [TaskStatus, readonly Step["do"][]][] = [
  ["delivering", ["deliver"]],
  ["working", ["turn", "merge", "collect", "open", "compare"]],
  ["checking", ["check", "baseline"]],
  ["preparing", ["prepare"]],
];

const WAITING = {
  approval_needed: "An agent asks to be allowed something. Answer its request.",
  answer_needed: "An agent has a question. Answer its request.",
  budget_exceeded: "The task's budget is spent. Raise it, and the task goes on.",
} as const;

const MONTH_SPENT =
  "The owner's monthlyUsd is spent. The task goes on when the deployment's admin raises it, or when the month ends.";

/** The status of a task that has not settled. While it clears up, it shows what it last did. */
export function statusOf(state: TaskState): Status {
  const { round, steps, tries, shown } = state;
  if (!round) return shown;
  const isClearingUp = round.outcome || steps.some((step) => step.do === "release" || step.do === "expire");
  if (isClearingUp) return hasSettled(shown) ? { status: "queued" } : shown;
  const request = tries.find((each) => each.waitsFor)?.waitsFor;
  if (request) return { status: "waiting", code: request, reason: WAITING[request] };
  if (steps.length === 0) {
    const reason = round.monthSpentUntil === undefined ? WAITING.budget_exceeded : MONTH_SPENT;
    return { status: "waiting", ...(round.blocked ?? { code: "budget_exceeded", reason }) };
  }
  const running = steps.filter((step) => !step.queued);
  // A try's first sandbox is part of getting ready.
  if (running.length > 0 && running.every((step) => step.do === "open") && tries.every((each) => !each.sandbox)) {
    return { status: "preparing" };
  }
  const [status = "queued"] = STATUS_DURING.find(([, kinds]) => running.some((step) => kinds.includes(step.do))) ?? [];
  return { status };
}

export function isWorking({ status }: Status): boolean {
  return STATUS_DURING.some(([working]) => working === status);
}

import { unlessMissing } from "../../objects/calls.ts";
import { limits } from "../../protocol/limits/index.ts";
import type { TaskEvent } from "../../protocol/tasks/events.ts";
import { hasSettled, type Task, type TaskStatus, type TaskTry } from "../../protocol/tasks/task.ts";
import { eventsUntil } from "./events-until.ts";
import type { PaddockMethods } from "./tool.ts";

type HasStatus = { readonly status: TaskStatus };

const needsCaller = (task: HasStatus): boolean => hasSettled(task) || task.status === "waiting";

/** A task as a tool's result: once it `isOver`, or as it stands after `waitMs`. */
export async function taskResult(
  paddock: PaddockMethods,
  initial: Task,
  waitMs: number,
  isOver = needsCaller,
): Promise<object> {
  const deadline = Date.now() + waitMs;
  let task = initial;
  // A caller may name work in place by its turn. So even with no `waitMs`, this waits until there is a turn to return.
  if (task.sandbox && !task.tries[0]?.turn && !isOver(task)) {
    const hasTurn = (event: TaskEvent): boolean => event.type === "turn.queued";
    task = await waitForTask(paddock, task, Date.now() + limits.defaultToolWaitMs, isOver, hasTurn);
  }
  if (!isOver(task) && Date.now() < deadline) task = await waitForTask(paddock, task, deadline, isOver);
  return { ...report(task), ...(await turnOf(paddock, task)) };
}

/** Waits until the task `isOver`, an event `isEnough` or the deadline has come, and returns the task as it is then. */
async function waitForTask(
  paddock: PaddockMethods,
  { id, cursor }: Task,
  deadline: number,
  isOver: (task: HasStatus) => boolean,
  isEnough?: (event: TaskEvent) => boolean,
): Promise<Task> {
  // The newest event is read again, because `eventsUntil` starts its timer only at the first event.
  const events = await paddock.taskEvents({ id, after: cursor - 1 });
  for await (const event of eventsUntil<TaskEvent>(events, deadline, "The task's events broke off. Call get_task.")) {
    if ((event.type === "task.status" && isOver(event)) || isEnough?.(event)) break;
  }
  return paddock.getTask({ id });
}

/** What a task that works in place says of its latest turn. */
async function turnOf(paddock: PaddockMethods, { sandbox, tries, usage, code }: Task): Promise<object> {
  const { session, turn } = tries[0] ?? {};
  if (!sandbox || !session || !turn) return {};
  const record = await unlessMissing(paddock.sandbox(sandbox).getTurn({ session, turn }));
  return { session, turn, usage: { ...record?.usage, ...usage }, ...(code === "timed_out" && { status: code }) };
}

/** Every stage of work is reported as `running`, so that a model needs only one rule for when to wait again. */
export function statusForTool(task: HasStatus): { status: string; stage?: TaskStatus } {
  const { status } = task;
  return status === "queued" || needsCaller(task) ? { status } : { status: "running", stage: status };
}

function report(task: Task): object {
  const { id, code, reason, usage, baseline, delivery, blockedHosts, tries, best } = task;
  const chosen = tries[best ?? (tries.length === 1 ? 0 : -1)];
  const check = chosen && checkOf(chosen);
  return {
    task: id,
    ...statusForTool(task),
    ...{ code, reason, text: chosen?.text, usage, changes: chosen?.changes, flags: chosen?.flags },
    check: check && { passed: check.passed, exitCode: check.exitCode, ...(!check.passed && { output: check.output }) },
    baseline: baseline && { passed: baseline.passed },
    ...{ delivery, blockedHosts, added: chosen?.added, artifacts: chosen?.artifacts || undefined },
    ...(tries.length > 1 && { best, tries: tries.map(summaryOf) }),
  };
}

function checkOf({ checks, check }: TaskTry): TaskTry["checks"][number] | undefined {
  return checks.find(({ id }) => id === check);
}

function summaryOf({ agent, status, code, changes, flags, usage }: TaskTry): object {
  return { agent, status, code, changes, flags: flags.length, usd: usage.usd };
}

import { unlessMissing } from "../../objects/calls.ts";
import { limits } from "../../protocol/limits/index.ts";
import type { TaskEvent } from "../../protocol/tasks/events.ts";
import { hasSettled, type Task, type TaskStatus, type TaskTry } from "../../protocol/tasks/task.ts";
import { eventsUntil } from "./events-until.ts";
import type { PaddockMethods } from "./tool.ts";

type Standing = { readonly status: TaskStatus };

const needsCaller = (task: Standing): boolean => hasSettled(task) || task.status === "waiting";

/** A task as a tool's result: once it `isOver`, or as it stands after `waitMs`. */
export async function taskResult(
  paddock: PaddockMethods,
  begun: Task,
  waitMs: number,
  isOver = needsCaller,
): Promise<object> {
  const deadline = Date.now() + waitMs;
  let task = begun;
  // Work in place can also be named by its turn, so even a call that does not wait returns that.
  if (task.sandbox && !task.tries[0]?.turn && !isOver(task)) {
    const hasTurn = (event: TaskEvent): boolean => event.type === "turn.queued";
    task = await after(paddock, task, Date.now() + limits.defaultToolWaitMs, isOver, hasTurn);
  }
  if (!isOver(task) && Date.now() < deadline) task = await after(paddock, task, deadline, isOver);
  return { ...report(task), ...(await turnOf(paddock, task)) };
}

/** The task once it `isOver`, or an event `isEnough`, or it is `deadline`. */
async function after(
  paddock: PaddockMethods,
  { id, cursor }: Task,
  deadline: number,
  isOver: (task: Standing) => boolean,
  isEnough?: (event: TaskEvent) => boolean,
): Promise<Task> {
  // From the newest event on, since the wait begins with the first event.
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

/** One word stands for all the stages of work, as for a turn, so that one rule says when to wait again. */
export function standingOf(task: Standing): { status: string; stage?: TaskStatus } {
  const { status } = task;
  return status === "queued" || needsCaller(task) ? { status } : { status: "running", stage: status };
}

function report(task: Task): object {
  const { id, code, reason, usage, baseline, delivery, blockedHosts, tries, best } = task;
  const chosen = tries[best ?? (tries.length === 1 ? 0 : -1)];
  const check = chosen && checkOf(chosen);
  return {
    task: id,
    ...standingOf(task),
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

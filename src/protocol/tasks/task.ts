import * as z from "zod";
import { actor } from "../actor.ts";
import { agentName } from "../agents.ts";
import { sandboxSettings } from "../api/sandboxes.ts";
import { containerMs, used } from "../api/usage.ts";
import { additions } from "../environment/environment.ts";
import { id, labels, timestamp } from "../fields.ts";
import { objectId } from "../git-fields.ts";
import { agentRequest, requestOutcome } from "../sessions/request.ts";
import { mode, sessionSettings } from "../sessions/session.ts";
import { failureCode, type Turn } from "../sessions/turn.ts";
import { checkSettings, deliveryKind, taskBudget, tryChoice } from "./creation.ts";

/** Every sandbox that a task makes carries the task's id under this label. */
export const TASK_LABEL = "paddock/task";
/** A task that was given a `name` carries it under this label, by which it can be found. */
export const NAME_LABEL = "paddock/name";

/** What the sandbox of a named task's try is called. */
export function nameOfTry(name: string, index: number, tries: number): string {
  return tries === 1 ? name : `${name}-${index + 1}`;
}

/** The idempotency key of the turn that a task's step submits. */
export function turnKeyOf(task: string, step: string): string {
  return `task:${task}:${step}`;
}

export function taskOfTurn({ idempotencyKey = "" }: Pick<Turn, "idempotencyKey">): string | undefined {
  return /^task:(\w+):/.exec(idempotencyKey)?.[1];
}

export const taskStatus = z.enum([
  "queued",
  "preparing",
  "working",
  "checking",
  "delivering",
  "waiting",
  "done",
  "failed",
  "cancelled",
]);
export type TaskStatus = z.infer<typeof taskStatus>;

export function hasSettled({ status }: { status: TaskStatus }): boolean {
  return status === "done" || status === "failed" || status === "cancelled";
}

export const taskCode = z.enum([
  "approval_needed",
  "answer_needed",
  "egress_denied",
  "setup_failed",
  "check_not_found",
  "check_failed",
  "work_unfinished",
  "ci_changes",
  "delivery_failed",
  "timed_out",
  "sandbox_failed",
  ...failureCode.options,
]);
export type TaskCode = z.infer<typeof taskCode>;

const testCounts = z.object({ passed: z.int(), failed: z.int() });
export type TestCounts = z.infer<typeof testCounts>;

export const checkResult = z
  .object({
    id: z.string().describe("Names it to `readCheckOutput`."),
    passed: z.boolean(),
    exitCode: z.int().nullable().describe("Null if it ran out of time, or a signal ended it."),
    output: z.string().describe("The end of it. The agent's code may have written it."),
    durationMs: z.int(),
    tests: testCounts.optional().describe("As the output states them, if Paddock knows the test runner."),
  })
  .meta({ id: "CheckResult" });
export type CheckResult = z.infer<typeof checkResult>;

const flag = z
  .object({
    kind: z.enum(["test_deleted", "test_changed", "check_changed", "fewer_tests", "push_undone"]),
    path: z.string().optional(),
    message: z.string(),
  })
  .meta({ id: "Flag" });
export type Flag = z.infer<typeof flag>;

const changeCounts = z.object({ files: z.int(), additions: z.int(), deletions: z.int() });
export type ChangeCounts = z.infer<typeof changeCounts>;

const taskTry = z
  .object({
    ...tryChoice.shape,
    agent: agentName,
    sandbox: id.optional().describe("Absent until it starts. A try that lost has had its sandbox deleted."),
    session: id.optional(),
    turn: id.optional().describe("Its latest."),
    status: z.enum(["queued", "working", "checking", "waiting", "done", "failed", "cancelled"]),
    code: taskCode.optional(),
    reason: z.string().optional(),
    text: z.string().optional().describe("The agent's last message."),
    revision: z.string().optional().describe("Changes whenever its diff does."),
    changes: changeCounts.optional().describe("The size of its diff."),
    added: additions.optional().describe("The packages and tools that its agent asked for. Its check had them too."),
    flags: z.array(flag).describe("What in its diff a reviewer should look at first."),
    artifacts: z.int().describe("How many files of its `/artifacts` are kept."),
    checks: z.array(checkResult).describe("Oldest first."),
    check: z.string().optional().describe("The id of the check that its diff had. A later one may have been worse."),
    requests: z.array(agentRequest).describe("What waits for an answer, which goes to its sandbox and session."),
    usage: used,
  })
  .meta({ id: "TaskTry" });
export type TaskTry = z.infer<typeof taskTry>;

export const delivery = z.object({
  branch: z.string(),
  commit: objectId,
  pullRequest: z.object({ number: z.int(), url: z.string(), warnings: z.array(z.string()).optional() }).optional(),
});
export type Delivery = z.infer<typeof delivery>;

const answeredRequest = z.object({
  id,
  try: z.int(),
  summary: z.string().describe("What the agent asked, cut if long."),
  outcome: requestOutcome,
  by: actor,
  at: timestamp,
});
export type AnsweredRequest = z.infer<typeof answeredRequest>;

const waitingMessage = z.object({ id, prompt: z.string().describe("Cut if long."), mode });
export type WaitingMessage = z.infer<typeof waitingMessage>;

export const taskSummary = z
  .object({
    id,
    title: z.string().describe("The start of its prompt."),
    status: taskStatus,
    code: taskCode.optional().describe("Why it failed or waits."),
    reason: z.string().optional().describe("The same in words, with the way out."),
    repo: z.object({ url: z.string(), ref: z.string().optional() }).optional(),
    sandbox: id.optional().describe("Present if it works in place, in this sandbox."),
    delivery: delivery.optional(),
    usage: used,
    labels,
    createdAt: timestamp,
    createdBy: actor.describe("Who asked for it."),
    updatedAt: timestamp,
  })
  .meta({ id: "TaskSummary" });
export type TaskSummary = z.infer<typeof taskSummary>;

export const task = taskSummary
  .extend({
    prompt: z.string(),
    mode: mode.describe("Of the latest prompt that was taken up."),
    check: checkSettings.optional(),
    approvals: sessionSettings.shape.approvals.optional(),
    deliver: deliveryKind,
    budget: taskBudget,
    containerMs,
    timeoutMs: z.int().optional(),
    workedMs: z.int().describe("The time that has counted against `timeoutMs`, as of `updatedAt`."),
    egress: sandboxSettings.shape.egress,
    baseline: checkResult.optional().describe("The check on the base, with none of the agent's work."),
    tries: z.array(taskTry),
    best: z.int().optional().describe("The index of the try whose diff is the result."),
    queuedMessages: z.array(waitingMessage).describe("Follow-ups not yet taken up."),
    unheardMessages: z
      .array(waitingMessage.extend({ status: z.enum(["starting", "withdrawn", "dropped"]) }))
      .describe("The other prompts that no agent has heard. A cancel or a failure drops one."),
    answeredRequests: z.array(answeredRequest).describe("Who answered each approval and question, oldest first."),
    reachedHosts: z.array(z.string()),
    blockedHosts: z.array(z.string()).describe("What its sandboxes asked for and were denied."),
    cursor: z.int().describe("Of its newest event. Follow the events after it to stay up to date."),
  })
  .meta({ id: "Task" });
export type Task = z.infer<typeof task>;

/** The blocked hosts that it would help to allow. A host that was also reached is left out: its rule refused only some requests. */
export function stillDenied({ blockedHosts, reachedHosts, egress }: Task): string[] {
  return blockedHosts.filter((host) => !reachedHosts.includes(host) && !egress.allow?.includes(host));
}

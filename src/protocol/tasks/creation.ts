import * as z from "zod";
import { agentName, effort } from "../agents.ts";
import { repositorySource } from "../api/repository.ts";
import { defaultsOf, lifetimeMs, sandboxSettings } from "../api/sandboxes.ts";
import { budget } from "../api/usage.ts";
import { atMostBytes, id, name, systemText } from "../fields.ts";
import { gitMessage, pullRequestLabels, ref, reviewers } from "../git-fields.ts";
import { limits } from "../limits/index.ts";
import { model, sessionSettings } from "../sessions/session.ts";
import { turnSubmission } from "../sessions/turn.ts";

export const tryChoice = z.strictObject({
  agent: agentName.optional().describe(`${agentName.description} By default, the first whose provider has a key.`),
  model: model.optional(),
  effort: effort.optional(),
});

export const checkSettings = z.strictObject({
  command: systemText
    .trim()
    .min(1)
    .check(atMostBytes(limits.installCommandBytes, String))
    .describe("For bash. The check passes if it exits with 0."),
  timeoutMs: z.int().min(1).max(limits.commandMs).default(limits.defaultCheckMs),
  fixes: z
    .int()
    .min(0)
    .max(limits.fixes)
    .default(limits.defaultFixes)
    .describe("How often a failure goes back to the agent."),
});
export type CheckSettings = z.output<typeof checkSettings>;

export const deliveryKind = z.enum(["diff", "branch", "pull_request"]);
export type DeliveryKind = z.infer<typeof deliveryKind>;

/** The settings for a task's delivery. `deliverTask` can change each of them. */
export const deliverySettings = z.strictObject({
  deliver: deliveryKind.optional(),
  branch: ref.optional().describe("`paddock/<task id>` unless given. Name the `repo.ref` to push to that branch."),
  message: gitMessage.trim().min(1).optional().describe("The commit's message. Written from the work unless given."),
  draft: z.boolean().optional().describe("Opens the pull request as a draft."),
  reviewers: reviewers.optional(),
  pullRequestLabels: pullRequestLabels.optional(),
  closes: z.int().min(1).optional().describe("The number of an issue that merging the pull request closes."),
  allowCiChanges: z.boolean().optional().describe("Consents to a push that changes CI definitions."),
});
export type DeliverySettings = z.output<typeof deliverySettings>;

export const taskBudget = budget
  .nullable()
  .describe(
    `For all tries, fixes and follow-ups together. ${limits.defaultBudgetTokens} tokens unless given. \`null\` lifts it.`,
  );

const taskTimeoutMs = z
  .int()
  .min(1)
  .max(limits.taskMs)
  .describe("For all of its work together. Time spent queued or waiting does not count.");

export const taskMessage = turnSubmission.pick({ prompt: true, images: true, mode: true });
export type TaskMessage = z.output<typeof taskMessage>;

export const taskCreation = z.strictObject({
  ...taskMessage.shape,
  repo: repositorySource.optional(),
  defaultsOf,
  from: id.optional().describe("A checkpoint to start from."),
  sandbox: id.optional().describe("A sandbox to start from, as it is now. The task works in copies of it."),
  upload: z.boolean().optional().describe("It starts from files that you send with `uploadToTask`, then `startTask`."),
  ...tryChoice.shape,
  ...sessionSettings.pick({ approvals: true, requestTimeoutMs: true, instructions: true, mcpServers: true }).partial()
    .shape,
  tries: z
    .union([z.int().min(1).max(limits.tries), z.array(tryChoice).min(1).max(limits.tries)])
    .default(1)
    .describe("How many, or the agent, model and effort of each."),
  checkKeys: z
    .boolean()
    .optional()
    .describe("Asks each try's provider first, and refuses the task if one rejects its key."),
  check: checkSettings.optional(),
  ...deliverySettings.shape,
  deliver: deliveryKind.default("diff"),
  name: name.optional().describe("For its try's sandbox. Several tries get `<name>-1`, `<name>-2` and so on."),
  ...sandboxSettings.omit({ autosave: true }).partial().shape,
  lifetimeMs: lifetimeMs.optional().describe("Deletes a try's sandbox this long after it starts. The task stays."),
  budget: taskBudget.optional(),
  timeoutMs: taskTimeoutMs.optional(),
});
export type TaskCreation = z.output<typeof taskCreation>;

export const taskInPlace = taskCreation
  .pick({ prompt: true, images: true, mode: true, model: true, effort: true, check: true, timeoutMs: true })
  .extend({ session: id.describe("The conversation in which its agent works.") });
export type TaskInPlace = z.output<typeof taskInPlace>;

export const taskChanges = z.strictObject({
  budget: taskBudget.optional(),
  egress: sandboxSettings.shape.egress.optional(),
  timeoutMs: taskTimeoutMs.nullable().optional(),
  check: checkSettings.optional().describe("For its follow-ups. Another command needs a task that has settled."),
  ...deliverySettings.shape,
  message: deliverySettings.shape.message.nullable().describe("`null` has it written from the work again."),
});
export type TaskChanges = z.output<typeof taskChanges>;

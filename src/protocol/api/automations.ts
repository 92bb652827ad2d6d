import * as z from "zod";
import { atMostBytes, nothing, page, paging, timestamp } from "../fields.ts";
import { limits } from "../limits/index.ts";
import type { Routes } from "../route.ts";
import { deliveryKind, taskCreation } from "../tasks/creation.ts";
import { task, taskStatus } from "../tasks/task.ts";
import { ruleName as automationName } from "./egress.ts";
import { gitHubRepo } from "./github.ts";
import { repositorySource } from "./repository.ts";
import { usdAmount, used } from "./usage.ts";

/** Every task that an automation starts carries its name under this label. */
export const AUTOMATION_LABEL = "automation";

const gitHubTrigger = z.strictObject({
  repo: gitHubRepo,
  mention: z
    .string()
    .trim()
    .regex(/^[@/]?[\w./-]{2,64}$/, "must be one word, such as @paddock or /fix")
    .default("@paddock"),
  label: z.string().trim().min(1).max(limits.labelChars).optional().describe("Adding it to an issue starts a task."),
});
export type GitHubTrigger = z.output<typeof gitHubTrigger>;

const trigger = z
  .strictObject({
    github: gitHubTrigger.optional(),
    cron: z.string().trim().max(limits.nameChars).optional().describe("Five fields, or a name such as `@daily`."),
    timeZone: z.string().trim().max(limits.nameChars).optional().describe("Such as Europe/Paris. UTC unless given."),
  })
  .refine(({ github, cron }) => (github === undefined) !== (cron === undefined), "needs one of github and cron")
  .refine(({ github, timeZone }) => !github || timeZone === undefined, "takes timeZone only with cron");

const automationTask = taskCreation.omit({ upload: true }).extend({
  prompt: taskCreation.shape.prompt.optional().describe("For GitHub, it goes in front of what the event says."),
  repo: repositorySource.partial({ url: true }).optional().describe("For GitHub, the event supplies `url`."),
  deliver: deliveryKind.optional().describe("`pull_request` for GitHub and `diff` for a schedule, unless given."),
});

const caps = z.strictObject({
  tasksPerDay: z.int().min(0).max(limits.automationRuns).default(limits.defaultTasksPerDay),
  tokensPerDay: z.int().min(0).default(limits.defaultTokensPerDay),
  usdPerDay: usdAmount.optional(),
  ciFixes: z
    .int()
    .min(0)
    .max(limits.fixes)
    .default(limits.defaultCiFixes)
    .describe("How often red CI goes back to one task."),
});

const automationInput = z.strictObject({
  name: automationName,
  on: trigger,
  task: automationTask.check(atMostBytes(limits.automationTaskBytes, JSON.stringify)).prefault({}),
  caps: caps.prefault({}).describe("A day is the last 24 hours."),
});
export type AutomationInput = z.output<typeof automationInput>;

const run = z
  .object({
    id: z.string(),
    at: timestamp,
    cause: z.string().describe("`schedule`, `by hand`, or the issue or pull request, as `acme/site#12`."),
    status: z.enum(["started", "skipped", "failed"]),
    reason: z.string().optional().describe("Why it started no task."),
    task: z.string().optional(),
    taskStatus: taskStatus.optional(),
  })
  .meta({ id: "AutomationRun" });
export type AutomationRun = z.infer<typeof run>;

const automation = z
  .object({
    ...automationInput.shape,
    updatedAt: timestamp,
    nextRunAt: timestamp.optional().describe("Present for a schedule."),
    lastRun: run.optional(),
    today: used.extend({ tasks: z.int() }).describe("What counts against its caps."),
  })
  .meta({ id: "Automation" });
export type Automation = z.output<typeof automation>;

const PATH = "/v1/automations/{name}";
const named = z.strictObject({ name: automationName });

export const automationRoutes = {
  putAutomation: {
    method: "PUT",
    path: PATH,
    summary: "Create or replace an automation, which starts tasks on a schedule or from GitHub",
    input: automationInput,
    output: automation,
  },
  getAutomation: { method: "GET", path: PATH, summary: "Read an automation", input: named, output: automation },
  listAutomations: {
    method: "GET",
    path: "/v1/automations",
    summary: "List automations, with the last run of each and the next",
    input: z.strictObject({}),
    output: page(automation),
  },
  deleteAutomation: {
    method: "DELETE",
    path: PATH,
    summary: "Delete an automation and its list of runs. Its tasks stay",
    input: named,
    output: nothing,
  },
  runAutomation: {
    method: "POST",
    path: `${PATH}/run`,
    summary: "Run an automation now, within its caps",
    status: 202,
    idempotent: true,
    input: named.extend({ prompt: taskCreation.shape.prompt.optional().describe("Follows the automation's own.") }),
    output: task,
  },
  listAutomationRuns: {
    method: "GET",
    path: `${PATH}/runs`,
    summary: "List an automation's runs, newest first",
    input: named.extend(paging),
    output: page(run),
  },
} as const satisfies Routes;

import * as z from "zod";
import { id, nothing, page, paging, WORKSPACE, workspaceFolder } from "../fields.ts";
import { gitName, objectId } from "../git-fields.ts";
import { limits } from "../limits/index.ts";
import type { Routes } from "../route.ts";
import { artifactList, artifactPath } from "../tasks/artifacts.ts";
import { deliverySettings, taskChanges, taskCreation, taskInPlace, taskMessage } from "../tasks/creation.ts";
import { taskEvent, taskTranscriptEntry } from "../tasks/events.ts";
import { task, taskStatus, taskSummary } from "../tasks/task.ts";
import { uploadedFolder } from "../tasks/upload.ts";
import { diffFileList, diffFileRequest } from "./diff-files.ts";
import { hostChange } from "./egress.ts";
import { eventQuery } from "./events.ts";
import { body } from "./files.ts";
import { diffRequest, gitStatus } from "./git.ts";
import { labelFilter, mineFilter } from "./sandboxes.ts";

const TASK_PATH = "/v1/tasks/{id}";
const ofTask = z.strictObject({ id });
const whichTry = z.int().min(0).max(limits.tries).optional().describe("The index of a try. The best, unless given.");
const ofTry = ofTask.extend({ try: whichTry });

const filter = z.strictObject({
  status: z
    .array(taskStatus)
    .max(taskStatus.options.length)
    .default([])
    .describe("Repeat it to ask for any of several."),
  label: labelFilter,
  mine: mineFilter,
  branch: gitName.optional().describe("Only those that have delivered to this branch."),
  commit: objectId.optional().describe("Only those whose latest delivery is this commit."),
  ...paging,
});
export type TaskFilter = z.output<typeof filter>;

const deliveryByHand = deliverySettings.extend({
  try: whichTry,
  revision: z
    .string()
    .max(limits.nameChars)
    .optional()
    .describe("The try's `revision` when you read its diff. If it has another by now, nothing is delivered."),
  deliver: z.enum(["branch", "pull_request"]).optional().describe("As the task was set to, or else a branch."),
});
export type DeliveryByHand = z.output<typeof deliveryByHand>;

const taskChangeList = z.object({
  base: z.string().nullable().describe("The commit that the diff is against. Null if the try has no diff yet."),
  revision: z.string().nullable().describe("Changes whenever the diff does."),
  ...diffFileList.shape,
  setUp: gitStatus.shape.setUp.optional(),
  problem: z.string().optional().describe("Why it may not be applied or delivered, such as a merge left half done."),
});
export type TaskChangeList = z.infer<typeof taskChangeList>;

const transcriptPage = z.object({
  items: z.array(taskTranscriptEntry),
  cursor: z.string().optional().describe("Present if there is more."),
  truncated: z.literal(true).optional().describe("On the first page, if older entries are no longer kept."),
});

export const taskRoutes = {
  createTask: {
    method: "POST",
    path: "/v1/tasks",
    summary: "Hand over a task. It goes on with no client connected",
    status: 202,
    idempotent: true,
    largeBody: true,
    input: taskCreation,
    output: task,
  },
  uploadToTask: {
    method: "PUT",
    path: `${TASK_PATH}/upload`,
    summary: "Add a tar stream to the files that a task starts from",
    input: ofTask.extend({ path: workspaceFolder.default(WORKSPACE).describe("Where it is unpacked."), body }),
    output: nothing,
  },
  startTask: {
    method: "POST",
    path: `${TASK_PATH}/start`,
    summary: "End a task's upload, so that it starts once the quota has room",
    status: 202,
    idempotent: true,
    input: uploadedFolder.extend(ofTask.shape),
    output: task,
  },
  listTasks: {
    method: "GET",
    path: "/v1/tasks",
    summary: "List tasks, newest first",
    input: filter,
    output: page(taskSummary),
  },
  getTask: { method: "GET", path: TASK_PATH, summary: "Read a task", input: ofTask, output: task },
  updateTask: {
    method: "PATCH",
    path: TASK_PATH,
    summary: "Change a task's budget, hosts, time, check or delivery. A task that waited for them goes on",
    input: taskChanges.extend(ofTask.shape),
    output: task,
  },
  deleteTask: {
    method: "DELETE",
    path: TASK_PATH,
    summary: "Delete a task with its sandboxes, diffs and transcripts. What it delivered stays",
    input: ofTask,
    output: nothing,
  },
  taskEvents: {
    method: "GET",
    path: `${TASK_PATH}/events`,
    summary: "The task's events and its tries', in order",
    reply: "events",
    headers: { lastEventId: "Last-Event-ID" },
    input: eventQuery.omit({ session: true }).extend(ofTask.shape),
    output: taskEvent,
  },
  taskDiff: {
    method: "GET",
    path: `${TASK_PATH}/diff`,
    summary: "A try's changes, as a patch that `git apply` takes",
    reply: "bytes",
    input: ofTry.extend({ originals: diffRequest.shape.originals }),
    output: z.unknown(),
  },
  listTaskChanges: {
    method: "GET",
    path: `${TASK_PATH}/changes`,
    summary: "The files in a try's diff",
    input: ofTry,
    output: taskChangeList,
  },
  readTaskChange: {
    method: "GET",
    path: `${TASK_PATH}/changes/{file}`,
    summary: "One file's part of a try's diff, as a patch",
    reply: "bytes",
    input: ofTry.extend(diffFileRequest.shape),
    output: z.unknown(),
  },
  readTaskTranscript: {
    method: "GET",
    path: `${TASK_PATH}/transcript`,
    summary: "A try's prompts, messages and tool calls, oldest first",
    input: ofTry.extend(paging),
    output: transcriptPage,
  },
  readCheckOutput: {
    method: "GET",
    path: `${TASK_PATH}/checks/{check}/output`,
    summary: "The output of one of the task's checks, as text",
    reply: "bytes",
    input: ofTask.extend({ check: id }),
    output: z.unknown(),
  },
  listArtifacts: {
    method: "GET",
    path: `${TASK_PATH}/artifacts`,
    summary: "The files that a try's agent left in /artifacts",
    input: ofTry,
    output: artifactList,
  },
  readArtifact: {
    method: "GET",
    path: `${TASK_PATH}/artifact`,
    summary: "One of those files. The agent wrote it, so do not trust it",
    reply: "bytes",
    input: ofTry.extend({ path: artifactPath }),
    output: z.unknown(),
  },
  allowTaskHosts: {
    method: "POST",
    path: `${TASK_PATH}/egress/allow`,
    summary: "Add hosts to a task's `egress.allow`. A turn under way reaches them at once",
    input: hostChange.extend(ofTask.shape),
    output: task,
  },
  disallowTaskHosts: {
    method: "POST",
    path: `${TASK_PATH}/egress/disallow`,
    summary: "Remove hosts from a task's `egress.allow`, and keep the rest",
    input: hostChange.extend(ofTask.shape),
    output: task,
  },
  followUpTask: {
    method: "POST",
    path: `${TASK_PATH}/messages`,
    summary: "Send a follow-up, at any time. Its work is checked and delivered to the same branch",
    status: 202,
    idempotent: true,
    largeBody: true,
    input: taskMessage.extend(ofTask.shape),
    output: task,
  },
  withdrawFollowUp: {
    method: "DELETE",
    path: `${TASK_PATH}/messages/{message}`,
    summary: "Take back a follow-up that is still queued",
    input: ofTask.extend({ message: id }),
    output: task,
  },
  resendFollowUp: {
    method: "POST",
    path: `${TASK_PATH}/messages/{message}/resend`,
    summary: "Queue a prompt again that was withdrawn or dropped, with its mode and its images",
    status: 202,
    input: ofTask.extend({ message: id }),
    output: task,
  },
  deliverTask: {
    method: "POST",
    path: `${TASK_PATH}/deliver`,
    summary: "Deliver a try's diff, whatever its check said",
    status: 202,
    idempotent: true,
    input: deliveryByHand.extend(ofTask.shape),
    output: task,
  },
  cancelTask: {
    method: "POST",
    path: `${TASK_PATH}/cancel`,
    summary: "Stop a task's work and drop its queued follow-ups. Its diff so far is kept",
    status: 202,
    input: ofTask,
    output: task,
  },
  closeTask: {
    method: "POST",
    path: `${TASK_PATH}/close`,
    summary: "Cancel a task if it is at work, and delete its sandboxes now. Its record and diff stay",
    status: 202,
    input: ofTask,
    output: task,
  },
} as const satisfies Routes;

export const sandboxTaskRoutes = {
  createTaskInPlace: {
    method: "POST",
    path: "/tasks",
    summary: "Hand over a task that works in this very sandbox, in one of its sessions",
    status: 202,
    idempotent: true,
    largeBody: true,
    input: taskInPlace,
    output: task,
  },
} as const satisfies Routes;

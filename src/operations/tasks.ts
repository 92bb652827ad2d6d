import { isDeepStrictEqual } from "node:util";
import { despiteResets } from "../objects/calls.ts";
import { changedEgress } from "../policy/defaults.ts";
import { withinLimits } from "../policy/owner-limits.ts";
import { agentIn, agentsOf, requireSupport } from "../protocol/agent-table.ts";
import type { sandboxTaskRoutes, taskRoutes } from "../protocol/api/tasks.ts";
import { smallerOf } from "../protocol/cost.ts";
import { PaddockError } from "../protocol/errors.ts";
import { randomId } from "../protocol/ids.ts";
import type { TaskChanges } from "../protocol/tasks/creation.ts";
import type { Task } from "../protocol/tasks/task.ts";
import { type RemoteTask, taskOf } from "../tasks/task.ts";
import { actorOf } from "./authority.ts";
import { checkEgressSettings } from "./egress.ts";
import type { Context, Operations, SandboxOperations } from "./operation.ts";
import { joinTask } from "./subscriptions.ts";
import { createTask } from "./task-creation.ts";
import { createTaskInPlace } from "./task-in-place.ts";
import { type Line, listed, withFields } from "./trail-lines.ts";
import { holdToLimits, requireWithinLimits } from "./under-policy.ts";

/** The task, if it is this owner's. A token for one sandbox reaches only those that work in place there. */
async function ownTask({ env, principal, registry }: Context, id: string): Promise<RemoteTask> {
  const place = await registry.tasks.placeOf(id);
  if (place !== undefined && (principal.sandbox ?? place) === place) return taskOf(env, id);
  throw new PaddockError("not_found", `There is no task ${JSON.stringify(id)}.`);
}

/** As `ownTask`, for a call that gives the agent work. A task that runs on another's subscription refuses it. */
async function taskToSteer(context: Context, id: string): Promise<RemoteTask> {
  const task = await ownTask(context, id);
  await joinTask(context, await task.record.get());
  return task;
}

/** That only stops work, which anyone may do. */
function onlyLowersBudget({ budget, ...others }: TaskChanges, before: Task): boolean {
  return !!budget && Object.keys(others).length === 0 && isDeepStrictEqual(smallerOf(before.budget, budget), budget);
}

/** A new task's line in the trail, which leaves out what the agent was asked. */
function creationLine(
  action: string,
  { prompt: _, images: __, ...settings }: { prompt: unknown; images?: unknown },
  task: { id: string } | undefined,
): Line {
  return { task: task?.id, summary: withFields(action, settings) };
}

export const taskOperations: Operations<typeof taskRoutes> = {
  createTask: {
    scope: "owner",
    role: "member",
    trail: (creation, task) => creationLine("Create a task", creation, task),
    handle: createTask,
  },
  uploadToTask: {
    scope: "owner",
    role: "member",
    trail: ({ path }) => `Upload files to ${path}`,
    async handle(context, { id, path, body }) {
      await (await taskToSteer(context, id)).upload.add(path, new Response(body).body ?? new Blob([]).stream());
    },
  },
  startTask: {
    scope: "owner",
    role: "member",
    trail: () => "Start the task",
    async handle(context, { id, ...folder }) {
      const { upload, record } = await taskToSteer(context, id);
      await despiteResets(() => upload.finish(folder));
      return record.get();
    },
  },
  listTasks: {
    scope: "owner",
    role: "viewer",
    handle: ({ principal, registry }, filter) =>
      registry.tasks.list(filter, filter.mine ? actorOf(principal) : undefined),
  },
  getTask: {
    scope: "sandbox",
    role: "viewer",
    handle: async (context, { id }) => (await ownTask(context, id)).record.get(),
  },
  updateTask: {
    scope: "owner",
    role: "member",
    trail: ({ id: _, ...changes }) => withFields("Change the task", changes),
    async handle(context, { id, ...changes }) {
      const task = await ownTask(context, id);
      const ownerLimits = await requireWithinLimits(context, changes);
      const before = await task.record.get();
      const egress = changes.egress && changedEgress(before.egress, changes.egress);
      if (egress) await checkEgressSettings(context, { egress, env: {} });
      if (!onlyLowersBudget(changes, before)) await joinTask(context, before);
      if (egress) await joinTask(context, { ...before, egress });
      return task.control.update(withinLimits({ ...changes, egress }, ownerLimits));
    },
  },
  deleteTask: {
    scope: "sandbox",
    role: "member",
    trail: () => "Delete the task",
    async handle(context, { id }) {
      const { existence } = await ownTask(context, id);
      // A creation that died may have left only its row in the index.
      await existence.destroy().catch((error: unknown) => {
        if (PaddockError.from(error)?.code !== "not_found") throw error;
        return context.registry.tasks.remove(id);
      });
    },
  },
  taskEvents: {
    scope: "sandbox",
    role: "viewer",
    handle: async (context, { id, ...query }) => (await ownTask(context, id)).events.read(query),
  },
  taskDiff: {
    scope: "sandbox",
    role: "viewer",
    trail: () => "Download the task's diff",
    handle: async (context, input) => (await ownTask(context, input.id)).results.diff(input.try, input.originals),
  },
  listTaskChanges: {
    scope: "sandbox",
    role: "viewer",
    handle: async (context, input) => (await ownTask(context, input.id)).results.changes(input.try),
  },
  readTaskChange: {
    scope: "sandbox",
    role: "viewer",
    trail: () => "Download one file's diff",
    handle: async (context, { id, try: index, ...request }) =>
      (await ownTask(context, id)).results.change(index, request),
  },
  readTaskTranscript: {
    scope: "sandbox",
    role: "viewer",
    handle: async (context, { id, try: index, ...paging }) =>
      (await ownTask(context, id)).results.transcript(index, paging),
  },
  readCheckOutput: {
    scope: "sandbox",
    role: "viewer",
    trail: () => "Download a check's output",
    handle: async (context, { id, check }) => (await ownTask(context, id)).results.checkOutput(check),
  },
  listArtifacts: {
    scope: "sandbox",
    role: "viewer",
    handle: async (context, input) => (await ownTask(context, input.id)).results.artifacts(input.try),
  },
  readArtifact: {
    scope: "sandbox",
    role: "viewer",
    trail: () => "Download an artifact",
    handle: async (context, input) => (await ownTask(context, input.id)).results.artifact(input.try, input.path),
  },
  allowTaskHosts: {
    scope: "owner",
    role: "member",
    trail: ({ hosts }) => `Allow ${listed(hosts)}`,
    async handle(context, { id, hosts }) {
      const { control, record } = await taskToSteer(context, id);
      const { egress } = await record.get();
      await requireWithinLimits(context, { egress: { allow: hosts } });
      await checkEgressSettings(context, { egress: { ...egress, allow: hosts }, env: {} });
      return control.changeHosts("allowHosts", hosts);
    },
  },
  disallowTaskHosts: {
    scope: "owner",
    role: "member",
    trail: ({ hosts }) => `Disallow ${listed(hosts)}`,
    handle: async (context, { id, hosts }) => (await ownTask(context, id)).control.changeHosts("disallowHosts", hosts),
  },
  followUpTask: {
    scope: "sandbox",
    role: "member",
    trail: () => "Send a follow-up",
    async handle(context, { id, ...message }) {
      const task = await taskToSteer(context, id);
      await holdToLimits(task, await context.registry.policy.limits());
      if (message.images?.length) {
        const agents = agentsOf(context.env);
        for (const { agent } of (await task.record.get()).tries) requireSupport(agentIn(agents, agent), message);
      }
      const messageId = randomId();
      return despiteResets(() => task.control.followUp(messageId, message, actorOf(context.principal)));
    },
  },
  withdrawFollowUp: {
    scope: "sandbox",
    role: "member",
    trail: () => "Take back a follow-up",
    handle: async (context, { id, message }) => (await ownTask(context, id)).control.withdraw(message),
  },
  resendFollowUp: {
    scope: "sandbox",
    role: "member",
    trail: () => "Send a follow-up again",
    async handle(context, { id, message }) {
      const task = await taskToSteer(context, id);
      await holdToLimits(task, await context.registry.policy.limits());
      return task.control.resend(message);
    },
  },
  deliverTask: {
    scope: "owner",
    role: "member",
    trail: ({ id: _, ...request }) => withFields("Deliver the task", request),
    handle: async (context, { id, ...request }) => (await taskToSteer(context, id)).control.deliver(request),
  },
  cancelTask: {
    scope: "sandbox",
    role: "member",
    trail: () => "Cancel the task",
    handle: async (context, { id }) => (await ownTask(context, id)).control.cancel(),
  },
  closeTask: {
    scope: "owner",
    role: "member",
    trail: () => "Close the task",
    handle: async (context, { id }) => (await ownTask(context, id)).control.close(),
  },
};

export const sandboxTaskOperations: SandboxOperations<typeof sandboxTaskRoutes> = {
  createTaskInPlace: {
    scope: "sandbox",
    role: "member",
    trail: (creation, task) => creationLine("Create a task in place", creation, task),
    handle: createTaskInPlace,
  },
};

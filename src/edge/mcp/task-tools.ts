import * as z from "zod";
import { gitRoutes } from "../../protocol/api/git.ts";
import { taskRoutes } from "../../protocol/api/tasks.ts";
import { usageRoutes } from "../../protocol/api/usage.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { id } from "../../protocol/fields.ts";
import { leadingText } from "../../protocol/leading-text.ts";
import { limits } from "../../protocol/limits/index.ts";
import { hasSettled, taskOfTurn } from "../../protocol/tasks/task.ts";
import { changeTask, delegate, delegation, refuseIfGiven, taskId, taskSettings } from "./delegation.ts";
import { statusForTool, taskResult } from "./task-result.ts";
import { inSandbox, type PaddockMethods, tool, waitMs } from "./tool.ts";

const { toolResultBytes } = limits;

const taskOrSandbox = { task: taskId.optional(), sandbox: inSandbox.sandbox.optional() };
const fromResult = id.optional().describe("With `sandbox`, instead of `task`.");
const taskReference = z.strictObject({ ...taskOrSandbox, session: fromResult, turn: fromResult });

export const taskTools = {
  delegate_task: tool({
    title: "Delegate a task",
    description:
      "Give a coding agent a job to do by itself. It knows only what `prompt` tells it. " +
      "With just a `sandbox`, it works in that sandbox, and `session` in the result lets you go on with that conversation. " +
      "With `repo`, `check`, `tries`, `budget` or `deliver`, it works in copies and leaves the sandbox as it is. " +
      "The other task tools take the result's `task`. " +
      "`text` is the agent's last message, and get_diff shows what it changed. " +
      "If `status` is still queued or running, the agent works on: call get_task.",
    effect: "changes",
    input: delegation,
    run: delegate,
  }),

  get_task: tool({
    title: "Wait for a task",
    description:
      "Wait for delegated work to end, and report how it stands. If it is `waiting`, `reason` says for what. " +
      "Tell the user of any `flags`: the diff may pass its check only because it changes the tests.",
    effect: "reads",
    input: taskReference.extend({ waitMs }),
    run: async (paddock, { waitMs, ...named }) =>
      taskResult(paddock, await paddock.getTask({ id: await taskIdOf(paddock, named) }), waitMs),
  }),

  cancel_task: tool({
    title: "Cancel a task",
    description: "Stop delegated work. What it has changed so far stays.",
    effect: "changes",
    input: taskReference,
    async run(paddock, named) {
      const cancelled = await paddock.cancelTask({ id: await taskIdOf(paddock, named) });
      return taskResult(paddock, cancelled, limits.defaultToolWaitMs, hasSettled);
    },
  }),

  list_tasks: tool({
    title: "List tasks",
    description: "List the tasks, newest first, including those that were started in other ways.",
    effect: "reads",
    input: taskRoutes.listTasks.input.pick({ cursor: true }),
    async run(paddock, paging) {
      const { items, cursor } = await paddock.listTasks(paging);
      const listed = items.map(({ id: task, title, status, code, delivery }) => ({
        task,
        title,
        ...statusForTool({ status }),
        code,
        delivery,
      }));
      return { items: listed, cursor };
    },
  }),

  update_task: tool({
    title: "Change a task",
    description:
      "Raise a task's budget or allow it more hosts, if the user agrees. A task that waited for that goes on.",
    effect: "changes",
    input: taskSettings.pick({ budget: true, allowHosts: true }).extend({ task: taskId, waitMs }),
    run: async (paddock, { task, waitMs, ...changes }) =>
      taskResult(paddock, await changeTask(paddock, task, changes), waitMs),
  }),

  get_usage: tool({
    title: "Show what was spent",
    description:
      "The dollars, tokens and container time of all tasks and sandboxes, and what is left of the month's quota.",
    effect: "reads",
    input: usageRoutes.getUsage.input.omit({ limit: true }),
    run: (paddock, query) => paddock.getUsage(query),
  }),

  deliver_task: tool({
    title: "Deliver a task",
    description: "Push the diff of a task that has ended to a branch, or open a pull request, whatever its check said.",
    effect: "changes",
    input: taskRoutes.deliverTask.input
      .pick({ deliver: true, branch: true, try: true, draft: true, reviewers: true, pullRequestLabels: true })
      .extend({ task: taskId, waitMs }),
    run: async (paddock, { task, waitMs, ...delivery }) =>
      taskResult(paddock, await paddock.deliverTask({ id: task, ...delivery }), waitMs),
  }),

  get_diff: tool({
    title: "Show the changes",
    description:
      "A task's changes as a git patch. Or a sandbox's: all since the repository was cloned, committed or not, " +
      "and with no repository, all files.",
    effect: "reads",
    input: gitRoutes.diff.input.extend({ ...taskOrSandbox, try: taskRoutes.taskDiff.input.shape.try }),
    async run(paddock, { task, sandbox, try: index, originals, ...comparison }) {
      if (task !== undefined) {
        refuseIfGiven(comparison, "a task's diff");
        const patch = await paddock.taskDiff({ id: task, try: index, originals });
        return patchResult(patch, `The user can read all of it with: paddock diff ${task}`);
      }
      if (sandbox === undefined) throw new PaddockError("invalid_argument", "Give task or sandbox.");
      refuseIfGiven({ try: index }, "a sandbox's diff");
      const patch = await paddock.sandbox(sandbox).diff({ ...comparison, originals });
      return patchResult(patch, "Use run_command with git diff for the rest.");
    },
  }),
};

async function taskIdOf(
  paddock: PaddockMethods,
  { task, sandbox, session, turn }: z.output<typeof taskReference>,
): Promise<string> {
  if (task !== undefined) return task;
  if (!sandbox || !session || !turn)
    throw new PaddockError("invalid_argument", "Give task, or else sandbox, session and turn.");
  const found = taskOfTurn(await paddock.sandbox(sandbox).getTurn({ session, turn }));
  if (found === undefined)
    throw new PaddockError("not_found", "That turn is of no task: delegate_task did not start it.");
  return found;
}

async function patchResult(patch: Response, advice: string): Promise<string[]> {
  const { text, truncated } = await leadingText(patch, toolResultBytes);
  return truncated ? [text, `[Cut at ${toolResultBytes} bytes. ${advice}]`] : [text || "[Nothing has changed.]"];
}

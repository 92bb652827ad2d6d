import { type Command, Option } from "commander";
import { itemsOf, type TaskStatus, type TaskSummary } from "../../client/index.ts";
import { taskStatus } from "../../protocol/tasks/task.ts";
import type { Cli } from "../cli.ts";
import { collect } from "../collect.ts";
import { type ContinuationOptions, targetFor, withFolderOption } from "../delivery/options.ts";
import { asList } from "../input/values.ts";
import { relativeTime } from "../output/format.ts";
import { WHOSE } from "../output/list-columns.ts";
import { oneLine } from "../output/plain.ts";
import { screen } from "../output/screen.ts";
import { err } from "../output/style.ts";
import { type Columns, table } from "../output/table.ts";
import { findTask, nameOf } from "../subject.ts";
import { adviceFor } from "../tasks/advice.ts";
import { watchToTheEnd } from "../tasks/conclude.ts";
import { hasStopped } from "../tasks/follow.ts";
import { isFromFolder } from "../tasks/hand-over.ts";
import { deliveryText, describeTask, statusText } from "../tasks/summary.ts";
import { addArtifacts } from "./artifacts.ts";
import { addBudget } from "./budget.ts";
import { addDiff, addPush } from "./changes.ts";
import { addAllow } from "./egress.ts";
import { addRemove } from "./remove.ts";
import { addCancel } from "./turns.ts";

const COLUMNS: Columns<TaskSummary> = {
  NAME: nameOf,
  STATUS: statusText,
  ...WHOSE,
  UPDATED: ({ updatedAt }) => relativeTime(updatedAt),
  PROMPT: ({ title }) => oneLine(title, 50),
  DELIVERED: deliveryText,
};

export function addTasks(program: Command, cli: Cli): void {
  const tasks = program.command("tasks").description("list tasks, or show, watch or change one");

  tasks
    .command("ls", { isDefault: true })
    .alias("list")
    .description("list tasks, newest first")
    .addOption(new Option("--status <status...>", "only those with such a status").choices(taskStatus.options))
    .option("--label <key=value>", "only those with this label", asList)
    .option("--mine", "only those that you asked for")
    .action(async (filter: { status?: TaskStatus[]; label?: string[]; mine?: boolean }) => {
      const items = await collect(itemsOf((page) => cli.paddock.listTasks({ ...filter, ...page })));
      await cli.result({ items }, table(items, COLUMNS, "No tasks. `paddock run` makes one."));
      for (const task of items.filter(({ status }) => status === "waiting")) {
        screen.warn(oneLine(`${nameOf(task)} waits for you. ${adviceFor(task)}`));
      }
    });

  tasks
    .command("show")
    .description("show how a task stands: its tries, their checks and flags, and what it delivered")
    .argument("<task>")
    .action(async (name: string) => {
      const { task } = await findTask(cli.paddock, name);
      await cli.result(task, describeTask(task));
      const advice = adviceFor(task);
      if (advice) screen.warn(advice);
    });

  const attach = tasks
    .command("attach")
    .description("watch a task from its start, and end as `paddock run` does. Ctrl-C leaves it running")
    .argument("<task>")
    .option("--apply", "merge the changes into the folder's files");
  withFolderOption(attach).action(async (name: string, options: ContinuationOptions) => {
    const { task } = await findTask(cli.paddock, name);
    const target = await targetFor(task.id, !isFromFolder(task), options);
    if (!hasStopped(task)) screen.say(err.dim("Ctrl-C leaves, and the task goes on."));
    await watchToTheEnd(cli, task, { after: undefined, answers: process.stdin.isTTY, target }, options);
  });

  for (const add of [addDiff, addArtifacts, addCancel, addBudget, addAllow, addRemove]) add(tasks, cli);
  addPush(tasks, cli, "deliver");
}

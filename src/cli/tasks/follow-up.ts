import { hasSettled, type PaddockClient, type Task } from "../../client/index.ts";
import type { TaskChanges } from "../../protocol/tasks/creation.ts";
import type { Cli } from "../cli.ts";
import { type ContinuationOptions, deliverySettingsOf, targetFor } from "../delivery/options.ts";
import { misuse } from "../input/misuse.ts";
import { quoted } from "../output/format.ts";
import { screen } from "../output/screen.ts";
import { type AgentOptions, approvalsOf, stopOnCtrlC } from "../run/agent.ts";
import { ifFound, type TaskSubject, tryName } from "../subject.ts";
import { watchToTheEnd } from "./conclude.ts";
import { detach } from "./detach.ts";
import { checkSettingsOf, isFromFolder } from "./hand-over.ts";

export async function followUp(
  cli: Cli,
  subject: TaskSubject,
  prompt: string,
  options: AgentOptions & ContinuationOptions,
): Promise<void> {
  const { task } = subject;
  const { id, best, cursor } = task;
  if (subject.try !== undefined && best !== undefined && subject.try !== best) {
    const way = `To go on from ${subject.name}, apply its diff and start another task.`;
    throw misuse(`A follow-up goes to the best try, which is ${quoted(tryName(task, best))}. ${way}`);
  }
  const isCloned = !isFromFolder(task);
  const target = await targetFor(id, isCloned, options);
  await cli.paddock.updateTask({
    id,
    check: checkSettingsOf(options, task.check),
    ...(options.push && isCloned && deliverySettingsOf(options, task.deliver)),
    ...oneTimeSettings(task, options),
  });
  await changeSession(cli.paddock, subject, options);

  const signal = stopOnCtrlC();
  const begun = await cli.paddock.followUpTask({ id, prompt, mode: options.plan ? "plan" : "build" });
  if (options.detach) return detach(cli, begun);
  if (begun.queuedMessages.length > 0) screen.warn("This starts after the work that is under way.");
  await watchToTheEnd(cli, begun, { after: cursor, only: best, signal, answers: true, target }, options);
}

/** A time limit, a message and a consent are for one command's work. Those of work that has ended do not carry over. */
function oneTimeSettings(
  task: Task,
  { timeout, message, allowCiChanges }: AgentOptions & ContinuationOptions,
): TaskChanges {
  return {
    ...(hasSettled(task) && { timeoutMs: null, message: null, allowCiChanges: false }),
    ...(timeout && { timeoutMs: task.workedMs + timeout }),
    ...(message && { message }),
    ...(allowCiChanges && { allowCiChanges }),
  };
}

/** A conversation keeps its approvals, with or without a terminal, unless `--yes` or `--ask` changes them. */
async function changeSession(
  paddock: PaddockClient,
  { name, task }: TaskSubject,
  options: AgentOptions,
): Promise<void> {
  const { yes, ask, model, effort } = options;
  if (!(yes || ask || model || effort)) return;
  const changes = { approvals: yes || ask ? approvalsOf(options) : undefined, model, effort };
  for (const { sandbox, session } of task.tries.filter((_, index) => index === (task.best ?? index))) {
    if (sandbox && session && (await ifFound(paddock.sandbox(sandbox).updateSession({ session, ...changes }))))
      continue;
    throw misuse(`${name} has no conversation now for --yes, --ask, --model or --effort to change. Leave them out.`);
  }
}

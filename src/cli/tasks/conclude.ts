import { PaddockError, type Task, type TaskCode, type TaskTry } from "../../client/index.ts";
import { plural } from "../../protocol/quantities.ts";
import { stillDenied } from "../../protocol/tasks/task.ts";
import type { Cli } from "../cli.ts";
import { type Changes, changesInSandbox, changesOfTask } from "../delivery/changes.ts";
import {
  announce,
  ciRefusal,
  commitInSandbox,
  type Published,
  pushFromSandbox,
  requireDeliverable,
} from "../delivery/deliver.ts";
import type { DeliveryOptions, Target } from "../delivery/options.ts";
import { quoted } from "../output/format.ts";
import { oneLine } from "../output/plain.ts";
import { screen } from "../output/screen.ts";
import { err } from "../output/style.ts";
import { deliverAndPrint } from "../run/finish.ts";
import { showOutcome } from "../run/outcome.ts";
import { type Attempt, reportDenials, succeeded } from "../run/report.ts";
import { nameOf, type SandboxSubject, tryName } from "../subject.ts";
import { adviceFor } from "./advice.ts";
import { checkRunOf, Progress } from "./progress.ts";
import { additionsText } from "./summary.ts";
import { type Watch, watch, withHowToAttach } from "./watch.ts";

interface Viewing extends Omit<Watch, "progress"> {
  readonly target: Target;
  /** The one try that has a part in this work, as after a follow-up. */
  readonly only?: number | undefined;
  /** The user's own sandbox and its checkout, for a task that works in place. The work is applied or pushed from there. */
  readonly place?: SandboxSubject & { readonly path: string };
}

/** With these the agent did its part, and it is the delivery that cannot happen. */
const UNDELIVERED: readonly (TaskCode | undefined)[] = ["work_unfinished", "ci_changes", "delivery_failed"];

/** Shows a task until it stops, prints its result, and applies or pushes that as asked. Returns the task, if an agent got to work. */
export async function watchToTheEnd(
  cli: Cli,
  begun: Task,
  viewing: Viewing,
  given: DeliveryOptions,
): Promise<Task | undefined> {
  const { only, target, signal, place } = viewing;
  const indices = only === undefined ? [...begun.tries.keys()] : [only];
  const progress = new Progress(begun, { isTagged: indices.length > 1 });
  const task = await watch(cli.paddock, begun, { ...viewing, progress });
  const advice = adviceFor(task, place?.name);

  const hasStarted = task.tries.some(({ sandbox }) => sandbox);
  const live = place && hasStarted ? await changesInSandbox(place.sandbox, place.path, place.record) : undefined;
  const read = async (index: number): Promise<Attempt> => ({
    ...attemptOf(task, index, live ?? (await changesOfTask(cli.paddock, task, index)), progress),
    name: place?.name ?? tryName(task, index),
  });
  const reading = hasStarted ? indices.map(read) : [];
  const [first, ...others] = await Promise.all(reading).catch(withHowToAttach(task));
  if (!first) {
    const message = [task.reason ?? "The task was cancelled.", advice].filter(Boolean).join("\n");
    await cli.report({ code: task.code ?? "interrupted", message }, { task: task.id });
    return undefined;
  }

  const attempts = [first, ...others] as const;
  const isChosenByUser = others.length > 0 && !task.check && task.deliver === "diff";
  const chosen = others.length === 0 ? first : isChosenByUser ? undefined : attempts[task.best ?? -1];
  const isUndelivered = UNDELIVERED.includes(task.code);
  const best =
    chosen && succeeded(chosen) && (task.status === "done" || isUndelivered) && !signal?.aborted ? chosen : undefined;
  const plan = task.mode === "plan";
  const options = { ...given, plan, push: !plan && (given.push || task.deliver !== "diff") };
  const json = { task: task.id, ...(await showOutcome(cli, { attempts, best }, options)) };
  if (!isUndelivered) sayWhyItStopped(task, attempts, advice);
  const additions = additionsText(task);
  if (additions) screen.warn(additions);
  reportDenials(place?.name ?? task.sandbox ?? nameOf(task), stillDenied(task));
  const artifacts = task.tries[task.best ?? 0]?.artifacts;
  if (artifacts)
    screen.say(err.dim(`It left ${plural(artifacts, "artifact")}: paddock artifacts ${quoted(nameOf(task))} [folder]`));

  if (task.status !== "done" || (!best && !isChosenByUser)) process.exitCode ||= 1;
  const pushByService = async (): Promise<Published | undefined> => {
    if (best) requireDeliverable(best.changes, "pushed");
    if (!live) return publishedBy(task);
    const commit = await commitInSandbox(live, options);
    return commit === undefined ? undefined : pushFromSandbox(live, commit, options);
  };
  await deliverAndPrint(cli, { best, json, pushByService }, target, options);
  return task;
}

/** Announces what a task that has stopped has pushed, or throws why it could not. */
export function publishedBy({
  status,
  code,
  reason = `The task is ${status}.`,
  delivery,
}: Task): Published | undefined {
  if (code === "ci_changes") throw ciRefusal(reason);
  if (status !== "done") throw new PaddockError(code === "delivery_failed" ? "git_failed" : "conflict", reason);
  const published = delivery && { ...delivery, uncommitted: false };
  if (published) announce(published);
  return published;
}

/** Says why the task stopped, where the reports of its tries do not. */
function sayWhyItStopped({ code, reason }: Task, attempts: readonly Attempt[], advice: string | undefined): void {
  const isShown = code === "check_failed" || attempts.some((each) => each.reason === reason);
  if (reason && !isShown) screen.warn(oneLine(reason));
  if (advice) screen.warn(advice);
}

function attemptOf(task: Task, index: number, changes: Changes, progress: Progress): Omit<Attempt, "name"> {
  const each = task.tries[index] as TaskTry;
  const status = statusOf(task, each);
  const turns = progress.turnsOf(index).map((turn) => ({
    ...turn,
    ...(turn.text !== undefined && { text: each.text }),
    ...(status === "timed_out" && turn.status === "cancelled" && { status }),
  }));
  // The baseline is the check of a diff that is empty.
  const isUnchanged = status === "done" && task.mode === "build" && changes.patch.isEmpty;
  const check = each.checks.find(({ id }) => id === each.check) ?? (isUnchanged ? task.baseline : undefined);
  return {
    status,
    reason: status === "done" ? undefined : each.reason,
    text: each.text,
    turns,
    usage: each.usage,
    changes,
    check: check && task.mode === "build" ? checkRunOf(task, check) : undefined,
    flags: each.flags,
  };
}

function statusOf(task: Task, { status, code }: TaskTry): Attempt["status"] {
  if (code === "check_failed" || code === "work_unfinished") return "done";
  return code === "timed_out" || (status === "cancelled" && task.code === "timed_out") ? "timed_out" : status;
}

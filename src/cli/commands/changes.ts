import type { Command } from "commander";
import { hasSettled, type PaddockClient, type SandboxClient } from "../../client/index.ts";
import { isWithin } from "../../protocol/paths.ts";
import { problemIn } from "../../protocol/unfinished.ts";
import type { Cli } from "../cli.ts";
import type { ApplyOptions } from "../delivery/apply.ts";
import { type Changes, changesInSandbox, changesOfTask } from "../delivery/changes.ts";
import {
  apply,
  commitInSandbox,
  isCloned,
  type Published,
  pushFromFolder,
  pushFromSandbox,
} from "../delivery/deliver.ts";
import {
  type DeliveryOptions,
  deliverySettingsOf,
  existingFolder,
  refusePullRequest,
  withPushOptions,
} from "../delivery/options.ts";
import { Patch } from "../folder/patch.ts";
import { misuse } from "../input/misuse.ts";
import { oneLine } from "../output/plain.ts";
import { screen } from "../output/screen.ts";
import { err } from "../output/style.ts";
import { type Columns, table } from "../output/table.ts";
import { latestSession } from "../run/agent.ts";
import { findSubject, keptSandbox, SUBJECT, type Subject, sandboxOf, type TaskSubject, tryOf } from "../subject.ts";
import { publishedBy } from "../tasks/conclude.ts";
import { isFromFolder } from "../tasks/hand-over.ts";
import { Progress } from "../tasks/progress.ts";
import { watch } from "../tasks/watch.ts";

interface Where {
  readonly live?: boolean;
  readonly path?: string;
  readonly base?: string;
}

/** Where changes are read: in what a task has stored, or in a sandbox. */
type ChangesLocation =
  | { readonly stored: TaskSubject }
  | { readonly stored?: undefined; readonly sandbox: SandboxClient; readonly path: string | undefined };

const NO_CHANGES = "There are no changes.";
const COLUMNS: Columns<Changes["list"]["files"][number]> = {
  FILE: (file) => file.path,
  CHANGE: (file) => file.change,
  LINES: (file) => (file.additions === null ? "binary" : `+${file.additions} -${file.deletions}`),
};

export function addDiff(program: Command, cli: Cli): void {
  withWhere(program.command("diff").argument(...SUBJECT))
    .description("show a task's or a sandbox's changes, as a patch that git apply takes")
    .option("--stat", "only list the changed files")
    .option("--base <revision>", "compare the sandbox with this, instead of the starting commit")
    .action(async (name: string, options: Where & { stat?: boolean }) => {
      const { paddock } = cli;
      const subject = await findSubject(paddock, name);
      const place = await locateChanges(paddock, subject, { ...options, live: options.live || isAtWork(subject) });
      const which = ({ task, try: index }: TaskSubject): { id: string; try: number | undefined } => ({
        id: task.id,
        try: index,
      });
      const where = { path: place.stored ? undefined : place.path, base: options.base };
      if (!options.stat) {
        const patch = await Patch.of(() =>
          place.stored ? paddock.taskDiff(which(place.stored)) : place.sandbox.diff(where),
        );
        if (patch.isEmpty) screen.say(NO_CHANGES);
        return cli.json ? cli.result(patch.asJson()) : patch.print();
      }
      const list = await (place.stored ? paddock.listTaskChanges(which(place.stored)) : place.sandbox.gitStatus(where));
      const text = table(list.files, COLUMNS, NO_CHANGES);
      if (list.truncated) screen.warn("There are more files than these.");
      const problem = "unfinished" in list ? problemIn(list) : list.problem;
      if (problem) screen.warn(oneLine(problem));
      // A task at work has no revision yet that a push could give.
      const isPushable = list.files.length > 0 && !options.base && (options.live || !isAtWork(subject));
      if (isPushable) screen.say(err.dim(`Revision ${oneLine(String(list.revision))}`));
      await cli.result(list, text);
    });
}

export function addApply(program: Command, cli: Cli): void {
  withWhere(program.command("apply").argument(...SUBJECT))
    .description("merge the new changes into a local folder, unless they conflict with yours")
    .argument("[folder]", "the folder that it was made from", ".")
    .option("--with-conflicts", "apply anyway, and leave conflict markers for you to resolve")
    .option("--all", "also bring back changes that you applied earlier and then undid")
    .action(async (name: string, given: string, options: Where & ApplyOptions) => {
      const folder = existingFolder(given);
      const subject = await findSubject(cli.paddock, name);
      const place = await locateChanges(cli.paddock, subject, options);
      const changes = place.stored
        ? await changesOfTask(cli.paddock, place.stored.task, place.stored.try)
        : await changesInSandbox(place.sandbox, place.path, subject.task ?? subject.record);
      await cli.result({ applied: await apply(changes, folder, options) });
    });
}

export function addPush(program: Command, cli: Cli, verb = "push"): void {
  withPushOptions(withWhere(program.command(verb).argument(...SUBJECT)))
    .description("commit the new changes and push them to a branch, whatever the check said")
    .argument("[folder]", "the folder that it was made from, if it was not cloned", ".")
    .option("--revision <id>", "push only if the changes still are those that diff --stat showed with this revision")
    .action(async (name: string, given: string, options: Where & DeliveryOptions) => {
      const pushed = await push(cli.paddock, await findSubject(cli.paddock, name), given, options);
      if (!pushed) throw misuse("There are no changes to push.");
      await cli.result(pushed);
    });
}

function withWhere(command: Command): Command {
  return command
    .option("--live", "take a task's changes from its sandbox as it is now, with your own edits there")
    .option("--path <folder>", "which of the sandbox's checkouts, instead of the latest conversation's");
}

async function push(
  paddock: PaddockClient,
  subject: Subject,
  folder: string,
  options: Where & DeliveryOptions,
): Promise<Published | undefined> {
  const place = await locateChanges(paddock, subject, options);
  if (place.stored && !isFromFolder(place.stored.task)) return deliverByHand(paddock, place.stored, options);
  if (place.stored) {
    refusePullRequest(options);
    return pushFromFolder(
      await changesOfTask(paddock, place.stored.task, place.stored.try),
      existingFolder(folder),
      options,
    );
  }
  const changes = await changesInSandbox(place.sandbox, place.path, subject.task ?? subject.record);
  if (!(await isCloned(changes))) {
    refusePullRequest(options);
    return pushFromFolder(changes, existingFolder(folder), options);
  }
  const commit = await commitInSandbox(changes, options);
  return commit === undefined ? undefined : pushFromSandbox(changes, commit, options);
}

async function deliverByHand(
  paddock: PaddockClient,
  { task, try: index }: TaskSubject,
  options: DeliveryOptions,
): Promise<Published | undefined> {
  const which = { id: task.id, try: index, revision: options.revision };
  const begun = await paddock.deliverTask({ ...which, ...deliverySettingsOf(options, task.deliver) });
  const progress = new Progress(begun, { isTagged: false });
  return publishedBy(await watch(paddock, begun, { progress, after: task.cursor, answers: process.stdin.isTTY }));
}

/** A task stores a try's diff only when its agent's turn has ended. */
function isAtWork(subject: Subject): boolean {
  const each = subject.task && tryOf(subject);
  return each?.sandbox !== undefined && (each.status === "working" || each.requests.length > 0);
}

async function locateChanges(
  paddock: PaddockClient,
  subject: Subject,
  { live, path, base }: Where,
): Promise<ChangesLocation> {
  if (subject.task && !live && path === undefined && base === undefined) {
    await warnIfBehind(paddock, subject);
    return { stored: subject };
  }
  const sandbox = sandboxOf(paddock, subject);
  return { sandbox, path: path ?? (await workFolder(sandbox)) };
}

async function warnIfBehind(paddock: PaddockClient, subject: TaskSubject): Promise<void> {
  const { task } = subject;
  if (!hasSettled(task) && task.code !== "ci_changes")
    return screen.warn("The task has not ended, so these are only its changes so far.");
  const record = (await keptSandbox(paddock, subject))?.record;
  if (!record || (record.state === "sleeping" && (record.savedAt ?? "") <= task.updatedAt)) return;
  screen.warn("Its sandbox has been used since the task ended. To take in any edits made there, add --live.");
}

/** The folder in which `paddock continue` works, which may be a worktree. So these commands deliver the diff that it showed. */
async function workFolder(sandbox: SandboxClient): Promise<string | undefined> {
  const [session, { items }] = await Promise.all([latestSession(sandbox), sandbox.listCheckouts()]);
  return items.some(({ path }) => session && isWithin(session.cwd, path)) ? session?.cwd : undefined;
}

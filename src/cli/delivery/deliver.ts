import type { SandboxClient } from "../../client/index.ts";
import type { GitStatus, Pushed } from "../../protocol/api/git.ts";
import { commitMessageFor } from "../../protocol/describe-changes.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { plural } from "../../protocol/quantities.ts";
import { describeUnfinished } from "../../protocol/unfinished.ts";
import { git, placeOf } from "../folder/git.ts";
import { Patch } from "../folder/patch.ts";
import { WHOLE_REPO_LABEL } from "../folder/send-folder.ts";
import { DeliveryHistory } from "../merge/history.ts";
import type { Work } from "../merge/new-work.ts";
import { listed } from "../output/format.ts";
import { oneLine } from "../output/plain.ts";
import { screen } from "../output/screen.ts";
import { err } from "../output/style.ts";
import { type ApplyOptions, applyTo } from "./apply.ts";
import { type PushOptions, pushFrom } from "./push-folder.ts";

/** What an agent has changed in one checkout of a sandbox. */
export interface Changes {
  readonly sandbox: SandboxClient;
  readonly status: GitStatus;
  readonly patch: Patch;
}

export async function readChanges(sandbox: SandboxClient, path: string | undefined): Promise<Changes> {
  const [status, patch] = await Promise.all([sandbox.gitStatus({ path }), Patch.of(sandbox, { path })]);
  return { sandbox, status, patch };
}

/** Why the changes may not be applied or pushed, if there is a reason. */
export function obstacleIn({ unfinished, unreadable }: GitStatus): string | undefined {
  if (unfinished) return describeUnfinished(unfinished);
  if (unreadable.length === 0) return undefined;
  return `The diff lacks what cannot be read: ${listed(unreadable)}. Make that readable in the sandbox, or delete it.`;
}

export async function isCloned({ sandbox, status }: Omit<Changes, "patch">): Promise<boolean> {
  return (await sandbox.listCheckouts()).items.some(({ path, url }) => path === status.path && url);
}

/** Returns whether the folder has changes of the agent's now. */
export async function apply(changes: Changes, given: string, options: ApplyOptions): Promise<boolean> {
  requireDeliverable(changes.status, "applied");
  const { work, folder } = await localWork(changes, given);
  const { changedFiles, conflicts, undone } = await applyTo(folder, work, options);
  if (changedFiles > 0) screen.say(`${err.green("✔ applied")} to ${oneLine(folder)} (${plural(changedFiles, "file")})`);
  else screen.warn(`Nothing was applied: there are no ${changes.patch.isEmpty ? "" : "new "}changes.`);
  if (undone.length > 0) {
    screen.warn(`You undid earlier changes to ${listed(undone)}. To bring them back: paddock apply --all`);
  }
  if (conflicts.length > 0) {
    screen.warn(`Resolve the conflicts in ${listed(conflicts)}. A file that cannot hold markers is as you had it.`);
    process.exitCode = 1;
  }
  return changedFiles > 0 || !changes.patch.isEmpty;
}

/** Commits, in a cloned sandbox, all that no commit holds yet. Returns the commit to push, unless nothing has changed. */
export async function commitInSandbox(changes: Changes, options: PushOptions): Promise<string | undefined> {
  const { sandbox, status, patch } = changes;
  const { path, head, base, uncommitted } = status;
  requireDeliverable(status, "pushed");
  if (patch.isEmpty) return undefined;
  if (head && !uncommitted) return head;
  const { files } = head && head !== base ? await sandbox.gitStatus({ path, base: head }) : status;
  const message = options.message ?? commitMessageFor(files);
  return (await sandbox.gitCommit({ path, message, skipHooks: options.skipHooks })).commit ?? undefined;
}

export async function pushFromSandbox(
  { sandbox, status }: Changes,
  commit: string,
  options: PushOptions,
): Promise<Pushed> {
  const { branch, allowCiChanges, skipHooks } = options;
  const request = { path: status.path, commit, branch, allowCiChanges, skipHooks };
  const pushed = await screen.during("Pushing", () => sandbox.gitPush(request)).catch(rethrowWithFlag);
  announce(pushed);
  if (pushed.uncommitted) screen.warn("The sandbox has changes that no commit holds, which are not on that branch.");
  return pushed;
}

/** Commits and pushes with the user's own git. It shows no spinner, since git may ask for a password. */
export async function pushFromFolder(
  changes: Changes,
  given: string,
  options: PushOptions,
): Promise<Pushed | undefined> {
  requireDeliverable(changes.status, "pushed");
  const { work, folder, id } = await localWork(changes, given);
  const { branch, commit, created, leftOut } = await pushFrom(folder, work, `paddock/${id}`, options);
  const pushed = commit === undefined ? undefined : { branch, commit, uncommitted: false };
  if (pushed && !created) screen.warn(`${oneLine(branch)} has all of the changes already.`);
  if (!pushed || !created) return pushed;
  announce(pushed);
  if (leftOut > 0) {
    screen.warn(
      `That branch lacks your ${plural(leftOut, "unpushed commit")}, which --include-unpushed would publish.`,
    );
  }
  if (await git(folder, ["--no-optional-locks", "status", "--porcelain", "."])) {
    screen.warn("Only the agent's changes are on that branch, and not your own uncommitted work.");
  }
  return pushed;
}

function requireDeliverable(status: GitStatus, verb: string): void {
  const obstacle = obstacleIn(status);
  if (obstacle)
    throw new PaddockError(
      "conflict",
      `Nothing was ${verb}. ${obstacle}\nThe agent can do that, if you ask it with paddock continue.`,
    );
}

/** The changes as a merge needs them, and the folder on this computer that their paths start from. */
async function localWork(changes: Changes, given: string): Promise<{ id: string; work: Work; folder: string }> {
  const { sandbox, status, patch } = changes;
  const [{ id, labels }, originals] = await Promise.all([
    sandbox.get(),
    patch.isEmpty ? patch : Patch.of(sandbox, { path: status.path, originals: true }),
  ]);
  const work = { patch: patch.file, originals: originals.file, history: new DeliveryHistory(id, status.path) };
  return { id, work, folder: (labels[WHOLE_REPO_LABEL] && (await placeOf(given))?.top) || given };
}

function rethrowWithFlag(error: unknown): never {
  if (!(error instanceof PaddockError) || error.code !== "ci_change_refused") throw error;
  throw new PaddockError(error.code, error.message.replaceAll("allowCiChanges", "--allow-ci-changes"), {
    cause: error,
  });
}

function announce({ branch, commit }: Pushed): void {
  screen.say(`${err.green("✔ pushed")} ${oneLine(branch)} (${commit.slice(0, 10)})`);
}

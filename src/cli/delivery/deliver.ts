import type { Delivery } from "../../client/index.ts";
import type { Pushed } from "../../protocol/api/git.ts";
import { commitMessageFor, titleAndBody } from "../../protocol/describe-changes.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { plural } from "../../protocol/quantities.ts";
import { git, placeInRepository } from "../folder/git.ts";
import { WHOLE_REPO_LABEL } from "../folder/send-folder.ts";
import { DeliveryHistory } from "../merge/history.ts";
import type { Work } from "../merge/new-work.ts";
import { listed } from "../output/format.ts";
import { oneLine } from "../output/plain.ts";
import { screen } from "../output/screen.ts";
import { err } from "../output/style.ts";
import { type ApplyOptions, applyTo } from "./apply.ts";
import type { Changes, SandboxChanges } from "./changes.ts";
import type { DeliveryOptions } from "./options.ts";
import { type PushOptions, pushFrom } from "./push-folder.ts";

/** A push, and the pull request that a task opened for it. */
export type Published = Pushed & Pick<Delivery, "pullRequest">;

/** As a rule, by the repository's hooks. */
export class CommitRefused extends PaddockError {}

export async function isCloned({ sandbox, status }: Pick<SandboxChanges, "sandbox" | "status">): Promise<boolean> {
  return (await sandbox.listCheckouts()).items.some(({ path, url }) => path === status.path && url);
}

/** Returns whether the folder has changes of the agent's now. */
export async function apply(changes: Changes, given: string, options: ApplyOptions): Promise<boolean> {
  requireDeliverable(changes, "applied");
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
export async function commitInSandbox(changes: SandboxChanges, options: PushOptions): Promise<string | undefined> {
  const { sandbox, status, patch } = changes;
  const { path, head, base, uncommitted } = status;
  requireDeliverable(changes, "pushed");
  if (patch.isEmpty) return undefined;
  // Even with nothing left to commit, a signing key puts one commit in the place of the agent's.
  const { files } = head && head !== base && uncommitted ? await sandbox.gitStatus({ path, base: head }) : status;
  const message = options.message ?? commitMessageFor(files);
  const { commit } = await sandbox
    .gitCommit({ path, message, skipHooks: options.skipHooks, revision: options.revision })
    .catch((error: unknown) => {
      throw error instanceof PaddockError && error.code === "git_failed"
        ? new CommitRefused(error.code, error.message)
        : error;
    });
  return commit ?? undefined;
}

export async function pushFromSandbox(
  { sandbox, status }: SandboxChanges,
  commit: string,
  options: DeliveryOptions,
): Promise<Published> {
  const { branch, allowCiChanges, skipHooks, draft, reviewer: reviewers, prLabel: labels } = options;
  const request = { path: status.path, commit, branch, allowCiChanges, skipHooks };
  async function publish(): Promise<Published> {
    if (!options.pr) return sandbox.gitPush(request);
    const description = titleAndBody(options.message ?? commitMessageFor(status.files));
    const { number, url, warnings, created, ...rest } = await sandbox.openPullRequest({
      ...request,
      ...description,
      draft,
      reviewers,
      labels,
    });
    return { ...rest, pullRequest: { number, url, warnings } };
  }
  const pushed = await screen.during("Pushing", publish).catch(rethrowWithFlag);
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
  requireDeliverable(changes, "pushed");
  if (options.revision !== undefined && options.revision !== changes.list.revision)
    throw new PaddockError(
      "conflict",
      "The changes are no longer those of that revision. Read them again, and push then.",
    );
  const { work, folder } = await localWork(changes, given);
  const { branch, commit, created, leftOut } = await pushFrom(folder, work, `paddock/${changes.madeBy.id}`, options);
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

export function requireDeliverable({ list: { problem } }: Changes, verb: string): void {
  if (problem === undefined) return;
  const way = "The agent can do that, if you ask it with paddock continue.";
  throw new PaddockError("conflict", `Nothing was ${verb}. ${problem}\n${way}`);
}

/** The changes as a merge needs them, and the folder on this computer that their paths start from. */
async function localWork(changes: Changes, given: string): Promise<{ work: Work; folder: string }> {
  const { patch, madeBy, checkout } = changes;
  const originals = patch.isEmpty ? patch : await changes.originals();
  const work = { patch: patch.file, originals: originals.file, history: new DeliveryHistory(madeBy.id, checkout) };
  return { work, folder: (madeBy.labels[WHOLE_REPO_LABEL] && (await placeInRepository(given))?.top) || given };
}

function rethrowWithFlag(error: unknown): never {
  throw error instanceof PaddockError && error.code === "ci_change_refused" ? ciRefusal(error.message) : error;
}

export function ciRefusal(reason: string): PaddockError {
  return new PaddockError("ci_change_refused", reason.replaceAll("allowCiChanges", "--allow-ci-changes"));
}

export function announce({ branch, commit, pullRequest }: Published): void {
  screen.say(`${err.green("✔ pushed")} ${oneLine(branch)} (${commit.slice(0, 10)})`);
  if (pullRequest) screen.say(`${err.green("✔ pull request")} ${oneLine(pullRequest.url)}`);
  for (const warning of pullRequest?.warnings ?? []) screen.warn(oneLine(warning));
}

import { isCiPath } from "../../protocol/ci-paths.ts";
import { commitMessageFor, type DescribedFile } from "../../protocol/describe-changes.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { plural } from "../../protocol/quantities.ts";
import { pathText } from "../../protocol/raw-path.ts";
import { git, tryGit } from "../folder/git.ts";
import { misuse } from "../input/misuse.ts";
import { mergeNewWork, type Work } from "../merge/new-work.ts";
import { type Change, ObjectStore } from "../merge/object-store.ts";
import { listed } from "../output/format.ts";
import { CommitFiles } from "./commit-files.ts";
import { pushLfsFiles } from "./lfs.ts";
import { Origin } from "./origin.ts";

export interface PushOptions {
  readonly branch?: string | undefined;
  readonly message?: string | undefined;
  readonly allowCiChanges?: boolean | undefined;
  readonly includeUnpushed?: boolean | undefined;
  readonly skipHooks?: boolean | undefined;
  /** Of the changes that the user has read. */
  readonly revision?: string | undefined;
}

interface FolderPush {
  readonly branch: string;
  /** There is none if nothing was pushed, now or earlier. */
  readonly commit: string | undefined;
  /** False if there was nothing new to push. */
  readonly created: boolean;
  /** How many of the user's own unpushed commits the branch lacks. */
  readonly leftOut: number;
}

/** Throws what a push from this folder would, as far as that can be known before there are changes. */
export async function requirePushable(folder: string, { branch, includeUnpushed }: PushOptions): Promise<void> {
  const origin = await Origin.of(folder);
  if (branch !== undefined && (await tryGit(folder, ["check-ref-format", `refs/heads/${branch}`])).exitCode !== 0) {
    throw misuse(`${branch} is not a name that git allows for a branch.`);
  }
  await git(folder, ["var", "GIT_COMMITTER_IDENT"]);
  await origin.startingCommit(await origin.branches(), includeUnpushed);
}

/**
 * Commits an agent's work and pushes it with the user's own git. Their files, index and branches do not change.
 * A branch that has earlier work from the same task or sandbox gains a commit, on top of whatever anyone has pushed to it since.
 */
export async function pushFrom(
  folder: string,
  work: Work,
  ownBranch: string,
  options: PushOptions,
): Promise<FolderPush> {
  const { branch = ownBranch, includeUnpushed } = options;
  const origin = await Origin.of(folder);
  const { top, prefix } = origin.place;
  const name = `branch ${branch}`;
  const branches = await origin.branches();
  const isOurs = branch === ownBranch || (await work.history.list()).some((each) => each.wentTo(name));
  const tip = isOurs ? branches.get(branch) : undefined;
  if (tip) await origin.fetch(branch, tip);
  const { commit: parent, leftOut } = tip
    ? { commit: tip, leftOut: 0 }
    : await origin.startingCommit(branches, includeUnpushed);

  const files = new CommitFiles(origin.place, parent);
  const merge = await mergeNewWork(await ObjectStore.create(), work, files, tip && name);
  if (merge.conflicts.length > 0) throw conflictError(merge.conflicts.map(pathText), tip && branch, leftOut);
  const { tree, paths, lfsFiles } = await files.writeTree(merge);
  if (paths.length === 0) return { branch, commit: tip, created: false, leftOut };
  const ciPaths = options.allowCiChanges ? [] : paths.filter(isCiPath);
  if (ciPaths.length > 0) {
    const cause = `Nothing was pushed, since CI would run ${listed(ciPaths)} with the repository's secrets.`;
    throw new PaddockError("ci_change_refused", `${cause} Read the diff, then push with --allow-ci-changes.`);
  }

  const message = options.message ?? commitMessageFor(merge.changes.map((change) => described(change, prefix)));
  const isSigned = (await git(top, ["config", "--type=bool", "--default=false", "commit.gpgSign"])) === "true";
  const commit = await git(top, ["commit-tree", ...(isSigned ? ["-S"] : []), "-p", parent, "-m", message, tree]);
  await pushLfsFiles(top, lfsFiles);
  await pushCommit(top, commit, branch, options);
  await work.history.add(work, name);
  return { branch, commit, created: true, leftOut };
}

async function pushCommit(top: string, commit: string, branch: string, { skipHooks }: PushOptions): Promise<void> {
  const flags = ["--porcelain", "--no-follow-tags", "--recurse-submodules=no", ...(skipHooks ? ["--no-verify"] : [])];
  const { exitCode, stdout, stderr } = await tryGit(top, [
    "push",
    ...flags,
    "origin",
    `${commit}:refs/heads/${branch}`,
  ]);
  if (stdout.includes("\t[rejected]")) {
    throw new PaddockError(
      "conflict",
      `Nothing was pushed, since ${branch} has other work. Name another with --branch.`,
    );
  }
  if (exitCode !== 0) throw new PaddockError("git_failed", `${stdout}${stderr}`.trim());
}

function conflictError(paths: string[], branch: string | undefined, leftOut: number): PaddockError {
  const unpushed = `, or from your ${plural(leftOut, "unpushed commit")}, which --include-unpushed would publish too`;
  const cause = branch
    ? `conflict with what ${branch} has now. Name another with --branch`
    : `build on lines that origin lacks. They come from work that you have not committed${leftOut ? unpushed : ""}`;
  return new PaddockError("conflict", `Nothing was pushed, since the changes to ${listed(paths)} ${cause}.`);
}

function described({ from, path, before, after }: Change, prefix: string): DescribedFile {
  const file = { path: prefix + pathText(path) };
  if (from !== path) return { ...file, change: "renamed", from: prefix + pathText(from) };
  if (!before) return { ...file, change: "added" };
  return { ...file, change: after ? "modified" : "deleted" };
}

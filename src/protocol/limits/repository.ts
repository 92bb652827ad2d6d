import { DAY_MS, HOUR_MS, KIB, MIB, MINUTE_MS } from "./units.ts";

export const repositoryLimits = {
  /** Checkouts of one sandbox, sessions' worktrees included. */
  checkouts: 64,
  /** Submodules of one checkout, at any depth; and the repositories in its `alsoRead`. */
  submodules: 100,
  /** A repository's URL, or a ref. */
  gitNameChars: 512,
  /** A commit's message, or a pull request's body. */
  gitMessageBytes: 64 * KIB,
  /** How long one clone, diff, commit or push may take. */
  gitMs: 30 * MINUTE_MS,
  /** Changed files that a status or a diff lists. Past it, the list says `truncated`. */
  statusFiles: 5000,
  /** The same list in bytes, which long paths reach first. */
  statusBytes: 3 * MIB,
  /** Paths in each of a status's other lists: unmerged, unreadable, and written by set-up. */
  statusPaths: 50,
  /** The `ignore` patterns of a registered folder. */
  ignoreBytes: 32 * KIB,
  /** The record of the files that set-up wrote in a checkout, about 5,000 of them. Any more are in the diff. */
  setUpBytes: 512 * KIB,
  /** A file whose line endings are converted for a diff. A larger one is compared byte for byte. */
  convertedFileBytes: 128 * MIB,
  /** A patch that is applied, or read file by file. */
  patchBytes: 256 * MIB,
  /** Lines of a patch that is read file by file. */
  patchLines: 5_000_000,
  /** Files of such a patch that are searched for the one that is asked for. */
  patchFiles: 20_000,
  /** How long a call waits for a running git to release its lock. */
  gitLockMs: 10_000,
  /** One text file's part of a diff, when it is read by itself. More is cut. */
  diffTextBytes: MIB,
  /** The same for a binary file, of which the part holds both versions. A larger one is read without its content. */
  diffBinaryBytes: 8 * MIB,
  /** The diffs that are kept with one save, and as much again of their files' originals. Reading one that did not fit wakes the sandbox. */
  savedDiffBytes: 64 * MIB,
  /** Refs that one push may update. */
  pushRefs: 100,
  /** The git host's list of a repository's refs, which the git guard reads before each push. */
  remoteRefsBytes: 8 * MIB,
  /** The parents of a signed commit, which has one for each branch that the agent has merged. */
  commitParents: 100,
  /** The reviewers that one call asks for, and the labels that it adds. */
  pullRequestNames: 15,
  /** A repository's template for pull requests. A larger one is not used. */
  pullRequestTemplateBytes: 32 * KIB,
  /** The commits and changed trees from which a push is checked. A push with more needs `allowCiChanges`. */
  pushHistoryBytes: 6 * MIB,
  /** The paths of all files in the folders that a push changes. A push with more needs `allowCiChanges`. */
  pushPathBytes: 32 * MIB,
  /** Refs that a sandbox is remembered to have made. The least recently pushed go first. */
  ownRefs: 1000,
  /** How long a request waits in all for a git host's rate limit to end. */
  gitHostWaitMs: 2 * MINUTE_MS,
  /** How often a request that meets a git host's rate limit is sent. */
  gitHostAttempts: 4,
  /** One request for Git LFS objects. git-lfs asks for 100 at a time, in about 10 KiB. */
  lfsBatchBytes: MIB,
  /** How many levels of subfolders are searched for projects and version files. */
  projectDepth: 3,
  /** The folders that are searched so. The outermost come first. */
  projectFolders: 5000,
  /** Projects of one checkout whose dependencies are installed. The outermost come first. */
  projects: 20,
  /** An `install` command. */
  installCommandBytes: 8 * KIB,
  /** How long an install may take. */
  installMs: HOUR_MS,
  /** How often an install that sleeps or crashes keep cutting short is started, before it counts as failed. */
  installAttempts: 3,
  /** The end of a failed install's output, as advisories quote it. */
  installOutputBytes: 2 * KIB,
  /** Warm starts of one owner. The least recently used go first. */
  warmStarts: 20,
  /** How long a warm start is used after it was made. */
  warmStartMs: 7 * DAY_MS,
} as const;

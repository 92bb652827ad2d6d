import * as z from "zod";
import { nothing, systemText } from "../fields.ts";
import { gitMessage, gitName, objectId, pullRequestLabels, ref, reviewers, revision } from "../git-fields.ts";
import { limits } from "../limits/index.ts";
import type { Routes } from "../route.ts";
import { unfinished } from "../unfinished.ts";
import { changedFile, diffFileList, diffFileRequest } from "./diff-files.ts";
import { body } from "./files.ts";
import { within } from "./repository.ts";

const comparison = z.strictObject({ ...within, base: revision.optional().describe("Instead of the starting commit.") });
export type Comparison = z.output<typeof comparison>;

export const diffRequest = comparison.extend({
  originals: z
    .boolean()
    .optional()
    .describe("Instead, a patch that creates the changed files as they were before. A three-way merge needs them."),
});
export type DiffRequest = z.output<typeof diffRequest>;

const paths = z.array(z.string()).max(limits.statusPaths);

export const gitStatus = z.object({
  path: z.string().describe("The repository's top folder."),
  branch: z.string().nullable(),
  head: objectId.nullable(),
  base: objectId.nullable(),
  revision: z.string().max(200).describe("Changes whenever the diff does."),
  uncommitted: z.boolean().describe("There are changes that no commit holds."),
  files: z.array(changedFile).max(limits.statusFiles).describe("All that differs from `base`, committed or not."),
  truncated: z.boolean(),
  unfinished: unfinished.nullable().describe("While this is set, a commit, a push and a pull request are refused."),
  unreadable: paths.describe("What the diff lacks, as it cannot be read or git refuses its name. A commit is refused."),
  setUp: paths.describe("What the install wrote and nobody changed again. It is in no diff or commit."),
});
export type GitStatus = z.infer<typeof gitStatus>;

const revisedList = diffFileList.extend({
  revision: gitStatus.shape.revision.optional().describe("That of the very files in this list."),
});
export type RevisedList = z.infer<typeof revisedList>;

const commitRequest = z.strictObject({
  ...within,
  message: gitMessage.trim().min(1),
  author: z
    .strictObject({ name: gitName.pipe(systemText), email: gitName.pipe(systemText) })
    .optional()
    .describe("The caller's person, unless given."),
  sign: z.boolean().default(true).describe("With `false`, the owner's signing key is not used."),
  skipHooks: z.boolean().default(false),
  revision: gitStatus.shape.revision
    .optional()
    .describe("The status's `revision` when you read the diff. If the files have changed since, nothing is committed."),
  parents: z.array(objectId).min(1).max(2).optional().describe("Instead of the current commit. Then no hook runs."),
});
export type CommitRequest = z.output<typeof commitRequest>;

const commitResult = z.object({
  commit: objectId.nullable(),
  tree: objectId.nullable().describe("Two commits have the same tree if they hold the same files."),
  created: z.boolean().describe("False if there was nothing to commit."),
});
export type CommitResult = z.infer<typeof commitResult>;

/** Both are false unless given. Like every setting, they need a token for the owner. */
export const pushSettings = {
  agentPush: z.boolean().optional().describe("Lets `git push` inside the sandbox write the sandbox's own branches."),
  allowCiChanges: z
    .boolean()
    .optional()
    .describe("Lets every push from the sandbox change CI definitions, the agent's too."),
};

const newBase = objectId.optional().describe("The checkout's starting commit from now on.");

const patchTarget = z.strictObject({ ...within, base: newBase });
export type PatchTarget = z.output<typeof patchTarget>;

const fetchRequest = z.strictObject({ ...within, branch: ref });
export type FetchRequest = z.output<typeof fetchRequest>;

export const fetchResult = z.object({ commit: objectId.nullable().describe("Null if the host has no such branch.") });
export type FetchResult = z.infer<typeof fetchResult>;

const mergeRequest = z.strictObject({ ...within, from: objectId, to: objectId, base: newBase });
export type MergeRequest = z.output<typeof mergeRequest>;

export const mergeResult = z.object({
  conflicts: z.array(z.string()).describe("Text among these has conflict markers. Any other is as the work had it."),
});
export type MergeResult = z.infer<typeof mergeResult>;

const pushRequest = z.strictObject({
  ...within,
  branch: ref.optional().describe("The current branch if that is under `paddock/`, else `paddock/<sandbox id>`."),
  commit: objectId
    .optional()
    .describe("The commit to push, such as one that you reviewed. The current one, unless given."),
  force: z.boolean().default(false),
  allowCiChanges: z
    .boolean()
    .default(false)
    .describe(
      "Lets the push change CI definitions, which run with the repository's secrets. It needs a token for the owner.",
    ),
  skipHooks: z.boolean().default(false),
});
export type PushRequest = z.output<typeof pushRequest>;

export const pushed = z.object({
  branch: ref,
  commit: objectId,
  uncommitted: z.boolean().describe("There are changes that no commit holds, and that so were not pushed."),
});
export type Pushed = z.infer<typeof pushed>;

const pullRequestCreation = pushRequest.extend({
  title: z.string().trim().min(1).max(limits.nameChars),
  body: gitMessage.default(""),
  receipt: gitMessage
    .optional()
    .describe(
      "Markdown that goes after the body. In a pull request that is open already, it replaces the last receipt.",
    ),
  base: ref.optional().describe("The branch to merge into. The one that the checkout started from, unless given."),
  draft: z.boolean().default(false),
  reviewers: reviewers.default([]),
  labels: pullRequestLabels.default([]),
  template: z.boolean().default(true).describe("With `false`, the repository's template is left out of the body."),
});
export type PullRequestCreation = z.output<typeof pullRequestCreation>;

const pullRequest = pushed.extend({
  number: z.int(),
  url: z.string(),
  created: z.boolean().describe("False if the branch had an open pull request already."),
  warnings: z.array(z.string()).optional().describe("The reviewers and labels that GitHub refused, and why."),
});
export type PullRequest = z.infer<typeof pullRequest>;

const openForBranch = pullRequest
  .pick({ number: true, url: true })
  .extend({ base: z.string().describe("The branch that it is to be merged into.") });
export type OpenForBranch = z.infer<typeof openForBranch>;

/** The routes that take work out of a checkout: its diff, commits, pushes and pull requests. */
export const gitRoutes = {
  diff: {
    method: "GET",
    path: "/diff",
    summary: "All changes since the starting commit, as a patch that `git apply` takes",
    reply: "bytes",
    input: diffRequest,
    output: z.unknown(),
  },
  listDiffFiles: {
    method: "GET",
    path: "/diff/files",
    summary: "The files in the diff, with their modes and an id to read each by",
    input: comparison,
    output: revisedList,
  },
  readDiffFile: {
    method: "GET",
    path: "/diff/files/{file}",
    summary: "One file's part of the diff, as a patch",
    reply: "bytes",
    input: comparison.extend(diffFileRequest.shape),
    output: z.unknown(),
  },
  gitStatus: {
    method: "GET",
    path: "/git/status",
    summary: "The branch, and the files that differ from the starting commit",
    input: comparison,
    output: gitStatus,
  },
  gitCommit: {
    method: "POST",
    path: "/git/commit",
    summary: "Commit all changes",
    input: commitRequest,
    output: commitResult,
  },
  applyPatch: {
    method: "POST",
    path: "/git/apply",
    summary: "Apply another sandbox's diff to the files",
    input: patchTarget.extend({ body }),
    output: nothing,
  },
  gitFetch: {
    method: "POST",
    path: "/git/fetch",
    summary: "Fetch a branch, and change no file",
    input: fetchRequest,
    output: fetchResult,
  },
  gitMerge: {
    method: "POST",
    path: "/git/merge",
    summary: "Merge the changes between two commits into the files",
    input: mergeRequest,
    output: mergeResult,
  },
  gitPush: {
    method: "POST",
    path: "/git/push",
    summary: "Push the current commit to a branch",
    input: pushRequest,
    output: pushed,
  },
  listPullRequests: {
    method: "GET",
    path: "/git/pull-requests",
    summary: "The pull requests that are open for a branch on GitHub",
    input: fetchRequest,
    output: z.object({ items: z.array(openForBranch) }),
  },
  openPullRequest: {
    method: "POST",
    path: "/git/pull-requests",
    summary: "Push the current commit, and open a pull request for it on GitHub",
    status: 201,
    input: pullRequestCreation,
    output: pullRequest,
  },
} as const satisfies Routes;

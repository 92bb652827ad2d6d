import * as z from "zod";
import { type CommitRequest, fetchResult, gitStatus, type MergeRequest, mergeResult, pushed } from "../api/git.ts";
import { workspacePath } from "../fields.ts";
import { objectId } from "../git-fields.ts";
import { limits } from "../limits/index.ts";
import { type DiffRules, diffRules, type InstallWatch, setUpRecord, workPaths } from "./diff-rules.ts";
import { repositoryEnvironment } from "./environment.ts";

// The repository tool runs git as the agent: `POST /repository/{verb}`. Whatever it says is untrusted.

/** A repository, and the sandbox's checkouts, whose files are no part of one another. */
export interface Place {
  /** Any folder in the repository. */
  readonly path: string;
  readonly checkouts: readonly {
    readonly path: string;
    readonly base: string | null;
    readonly rules?: DiffRules | undefined;
  }[];
  /** An agent began work here when there was no repository. */
  readonly startedEmpty?: boolean;
  /** Added by the daemon. It signs what the tool remembers of unchanged files. */
  readonly cacheKey?: string;
  /** Added by the daemon. The installs whose files are not in the rules yet. */
  readonly installs?: readonly InstallWatch[];
}

/** Commits that the checkout lacks are fetched from `url`. */
type Fetching = Place & { readonly url?: string | undefined };

export interface Compared extends Place {
  readonly base?: string | undefined;
}

/** On the daemon's reply with a patch. */
export const REVISION_HEADER = "paddock-revision";

/** The largest reply is a push's history, in base64. */
export const TOOL_REPLY_BYTES = 2 * limits.pushHistoryBytes;

const shortText = z.string().max(4096);

const submodule = z.object({ parent: shortText, path: shortText, name: shortText, url: shortText });
export type Submodule = z.infer<typeof submodule>;

/** The Go modules that a starting commit names. */
const goModules = z.array(z.string().max(limits.goModuleChars)).max(limits.goModules).optional();

const start = z.object({ base: objectId.nullable(), branch: z.string().max(limits.gitNameChars).optional() });

export interface ToolRequests {
  /** With `reuse`, the folder may hold an earlier clone, which is brought up to date. */
  clone: { path: string; url: string; ref?: string | undefined; submodules: boolean; reuse: boolean };
  fetchSubmodule: Submodule;
  fetchLfs: { path: string };
  /** Takes back a clone that could not be completed. */
  discard: { path: string };
  register: Compared & { url?: string | undefined; ignore?: readonly string[] };
  locate: Place;
  ensureWorktree: { from: string; path: string; branch: string; url?: string | undefined };
  readEnvironment: { path: string; base: string | null; trusted: boolean };
  planInstall: Place & { command?: string | undefined };
  /** With `sinceBoot`, the disk came from a warm start, so whatever differed from the commit at boot was written by set-up. */
  noteSetUp: Place & { sinceBoot?: boolean };
  status: Compared;
  diff: Compared & { originals?: boolean | undefined };
  /** Stores the work as a tree. */
  planCommit: Place & Pick<CommitRequest, "revision">;
  /** `tree` and `head` are the plan's. `signed` is the whole commit, where the Worker has written it. */
  commit: Fetching &
    Omit<CommitRequest, "path" | "sign" | "revision"> & {
      tree: string;
      head: string | null;
      signed?: string | undefined;
    };
  applyPatch: Fetching & { file: string; base?: string | undefined };
  fetchBranch: Place & { url: string; branch: string };
  merge: Fetching & Omit<MergeRequest, "path">;
  /** Checks that `commit`, or else the current one, is fit to be pushed. */
  planPush: Place & { commit?: string | undefined };
  push: { path: string; url: string; commit: string; branch: string; force: boolean; skipHooks: boolean };
  pullRequestTemplate: { path: string; base: string };
  /** `startTip` is where the branch that the checkout started from stands now. */
  pushHistory: {
    path: string;
    url: string;
    base: string | null;
    startTip?: string | undefined;
    oldId?: string | undefined;
    newId: string;
  };
}
export type Verb = keyof ToolRequests;

/** These change nothing on the disk, so they do not spoil it for a warm start. */
export const READING_VERBS: readonly Verb[] = [
  "locate",
  "readEnvironment",
  "planInstall",
  "noteSetUp",
  "status",
  "diff",
  "planPush",
  "pullRequestTemplate",
];

/** The paths in the diff, or null if they are too many to list. */
const work = workPaths.nullable();

export const toolReplies = {
  clone: start.extend({
    /** The commit is in the default branch's history. */
    merged: z.boolean(),
    usesLfs: z.boolean().optional(),
    goModules,
    submodules: z.array(submodule),
  }),
  /** The submodule's own submodules. */
  fetchSubmodule: z.array(submodule),
  fetchLfs: z.object({ failure: shortText.optional() }),
  discard: z.null(),
  register: start.extend({ rules: diffRules, goModules }),
  /** Null if the folder is in no repository. */
  locate: start.extend({ path: shortText }).nullable(),
  ensureWorktree: z.object({ isNew: z.boolean(), base: objectId.nullable(), submodules: z.array(submodule) }),
  readEnvironment: repositoryEnvironment,
  planInstall: z.union([
    z.object({ nothingBecause: shortText }),
    z.object({
      command: z.string().max(limits.installCommandBytes),
      fingerprint: objectId,
      /** The disk bears the marks of a finished install with this fingerprint. */
      marked: z.boolean(),
      /** Runs the command, and leaves those marks if it succeeds. */
      argv: z.array(z.string().max(limits.installCommandBytes)).min(1).max(8),
      work,
    }),
  ]),
  noteSetUp: z.object({ setUp: setUpRecord, work }),
  status: gitStatus.extend({ path: workspacePath }),
  /** The daemon answers with the file's bytes instead. */
  diff: z.object({ file: shortText, size: z.int().min(0), revision: gitStatus.shape.revision }),
  planCommit: z.object({
    head: objectId.nullable(),
    tree: objectId,
    hasChanges: z.boolean(),
    /** What the commits that only this disk has are built on. It is `head` alone if there are none. */
    settled: z.array(objectId).max(limits.commitParents),
  }),
  commit: z.object({ commit: objectId, created: z.boolean() }),
  applyPatch: z.object({ setUp: setUpRecord }),
  fetchBranch: fetchResult,
  merge: mergeResult.extend({ setUp: setUpRecord }),
  planPush: pushed.omit({ branch: true }).extend({ current: start.shape.branch }),
  push: z.null(),
  /** Null if the starting commit has none. */
  pullRequestTemplate: z.string().max(limits.pullRequestTemplateBytes).nullable(),
  /** Null if the checkout lacks the commit. */
  pushHistory: z
    .object({
      /** The commits that it offers for comparison. */
      baselines: z.array(objectId).max(4),
      /** The output of `git cat-file --batch`, in base64. */
      objects: z.string(),
    })
    .nullable(),
} satisfies Record<Verb, z.ZodType>;
export type ToolReply<V extends Verb> = z.output<(typeof toolReplies)[V]>;

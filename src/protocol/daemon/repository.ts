import * as z from "zod";
import { type CommitRequest, commitResult, gitStatus, pushed } from "../api/git.ts";
import { workspacePath } from "../fields.ts";
import { objectId } from "../git-fields.ts";
import { limits } from "../limits/index.ts";

// The repository tool runs git as the agent: `POST /repository/{verb}`. Whatever it says is untrusted.

/** A repository, and the sandbox's checkouts, whose files are no part of one another. */
export interface Place {
  /** Any folder in the repository. */
  readonly path: string;
  readonly checkouts: readonly { readonly path: string; readonly base: string | null }[];
}

export interface Compared extends Place {
  readonly base?: string | undefined;
}

const shortText = z.string().max(4096);

const submodule = z.object({ parent: shortText, path: shortText, name: shortText, url: shortText });
export type Submodule = z.infer<typeof submodule>;

const start = z.object({ base: objectId.nullable(), branch: z.string().max(limits.gitNameChars).optional() });

export interface ToolRequests {
  /** With `reuse`, the folder may hold an earlier clone, which is brought up to date. */
  clone: { path: string; url: string; ref?: string | undefined; submodules: boolean; reuse: boolean };
  fetchSubmodule: Submodule;
  /** Takes back a clone that could not be completed. */
  discard: { path: string };
  register: Compared & { url?: string | undefined };
  locate: { path: string };
  addWorktree: { from: string; path: string; branch: string; url?: string | undefined };
  planInstall: Place & { command?: string | undefined };
  status: Compared;
  diff: Compared;
  commit: Place & Omit<CommitRequest, "path">;
  push: Place & { url: string; branch?: string | undefined; fallback: string; force: boolean; skipHooks: boolean };
}
export type Verb = keyof ToolRequests;

export const toolReplies = {
  clone: start.extend({
    /** The commit is in the default branch's history. */
    merged: z.boolean(),
    submodules: z.array(submodule),
  }),
  /** The submodule's own submodules. */
  fetchSubmodule: z.array(submodule),
  discard: z.null(),
  register: start,
  /** Null if the folder is in no repository. */
  locate: start.extend({ path: shortText }).nullable(),
  addWorktree: z.object({ base: objectId, submodules: z.array(submodule) }),
  planInstall: z.union([
    z.object({ nothingBecause: shortText }),
    z.object({
      command: z.string().max(limits.installCommandBytes),
      fingerprint: objectId,
      /** The disk bears the marks of a finished install with this fingerprint. */
      marked: z.boolean(),
      /** Runs the command, and leaves those marks if it succeeds. */
      argv: z.array(z.string().max(limits.installCommandBytes)).min(1).max(8),
    }),
  ]),
  status: gitStatus.extend({ path: workspacePath }),
  /** The daemon answers with the file's bytes instead. */
  diff: z.object({ file: shortText, size: z.int().min(0) }),
  commit: commitResult,
  push: pushed,
} satisfies Record<Verb, z.ZodType>;
export type ToolReply<V extends Verb> = z.output<(typeof toolReplies)[V]>;

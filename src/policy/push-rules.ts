import { DEFAULT_GIT_POLICY, type GitPolicy } from "../protocol/api/egress.ts";
import { limits } from "../protocol/limits/index.ts";
import { matchesGlob } from "./patterns.ts";

/** What `git check-ref-format` refuses, and so what a host might resolve to some other ref. */
const BAD_REF = /[\p{Cc} ~^:?*[\\\uFFFD]|\.\.|\/[./]|@\{|\.lock(\/|$)|[./]$/u;

export interface RefUpdate {
  readonly ref: string;
  /** Absent if the ref is being created. */
  readonly oldId?: string | undefined;
  /** Absent if the ref is being deleted. */
  readonly newId?: string | undefined;
}

/** A push that the sandbox has yet to judge. */
export interface PushAttempt {
  /** Of the container's request. */
  readonly url: string;
  readonly policy: GitPolicy;
  readonly updates: readonly RefUpdate[];
  /** The repository's branches and tags, as its host lists them. */
  readonly remoteRefs: ReadonlyMap<string, string>;
  /** The ref of the default branch. The host is asked only if an update is outside the rule's branches. */
  readonly defaultBranch?: string | undefined;
}

/** Why the egress rule does not allow this update. */
export function objectionTo({ ref, newId }: RefUpdate, policy: GitPolicy): string | undefined {
  if (BAD_REF.test(ref) || ref.length > "refs/heads/".length + limits.gitNameChars)
    return "That is not a valid ref name.";
  if (!isWritable(ref, policy)) {
    const branches = policy.branches.join(", ");
    return branches ? `This sandbox may push only to the branches ${branches}` : "This sandbox may push to no branch.";
  }
  return newId === undefined && !policy.deletions ? "This sandbox may not delete refs." : undefined;
}

/**
 * Whether the owner may add commits to this branch, when a checkout was cloned from it. That is how work goes on in
 * someone's pull request. A rule that lists branches of its own allows only those.
 */
export function mayContinue({ ref, oldId }: RefUpdate, { policy, defaultBranch }: PushAttempt): boolean {
  const isDefaultRule = policy.branches.join() === DEFAULT_GIT_POLICY.branches.join();
  return isDefaultRule && oldId !== undefined && defaultBranch !== undefined && ref !== defaultBranch;
}

export function isWritable(ref: string, policy: GitPolicy): boolean {
  const branch = /^refs\/heads\/(.+)$/.exec(ref)?.[1];
  if (!branch) return policy.tags && ref.startsWith("refs/tags/");
  return policy.branches.some((pattern) => matchesGlob(pattern, branch));
}

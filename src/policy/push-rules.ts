import type { GitPolicy } from "../protocol/api/egress.ts";
import { matchesGlob } from "./patterns.ts";

/** What `git check-ref-format` refuses, and so what a host might resolve to some other ref. */
const BAD_REF = /[\p{Cc} ~^:?*[\\\uFFFD]|\.\.|\/[./]|@\{|\.lock(\/|$)|[./]$/u;

export interface RefUpdate {
  readonly ref: string;
  readonly deletes: boolean;
}

export function objectionTo({ ref, deletes }: RefUpdate, policy: GitPolicy): string | undefined {
  if (BAD_REF.test(ref)) return "that is not a valid ref name";
  const branch = /^refs\/heads\/(.+)$/.exec(ref)?.[1];
  const writable = branch
    ? policy.branches.some((pattern) => matchesGlob(pattern, branch))
    : policy.tags && ref.startsWith("refs/tags/");
  if (!writable) {
    const branches = policy.branches.join(", ");
    return branches ? `this sandbox may push only to the branches ${branches}` : "this sandbox may push to no branch";
  }
  return deletes && !policy.deletions ? "this sandbox may not delete refs" : undefined;
}

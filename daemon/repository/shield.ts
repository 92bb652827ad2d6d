import { chmodSync, chownSync, mkdirSync, rmSync } from "node:fs";
import type { Verb } from "../../src/protocol/daemon/repository.ts";

// The verbs that say what the work is run as the agent's user, so that they read what it can, but in a group that
// nothing of the agent's is in. The kernel then keeps the agent from their memory, their pipes and their folder.
// It can still end one, which fails the call. So none of them may run a hook, a filter or a git that reaches out.

export const SHIELDED_VERBS: readonly Verb[] = ["status", "diff", "noteSetUp", "planCommit", "pullRequestTemplate"];

export const SHIELD = { gid: 10_010, folder: "/var/lib/paddock-diffs" } as const;

/** Drops what an earlier boot left there. */
export function makeShieldFolder(): void {
  rmSync(SHIELD.folder, { recursive: true, force: true });
  mkdirSync(SHIELD.folder, { mode: 0o700 });
  chownSync(SHIELD.folder, 0, SHIELD.gid);
  chmodSync(SHIELD.folder, 0o770);
}

import { Buffer } from "node:buffer";
import { isWritable, type PushAttempt, type RefUpdate } from "../../../policy/push-rules.ts";
import type { ToolReply } from "../../../protocol/daemon/repository.ts";
import { PaddockError } from "../../../protocol/errors.ts";
import { limits } from "../../../protocol/limits/index.ts";
import { ciChanges } from "./ci-changes.ts";
import { GitObjects } from "./git-objects.ts";

const NAMED_PATHS = 5;

/** What a push may do besides adding commits. */
export interface Consent {
  readonly force: boolean;
  readonly allowCiChanges: boolean;
}

interface Case extends Pick<PushAttempt, "policy" | "remoteRefs">, Consent {
  readonly update: RefUpdate & { readonly newId: string };
  /** The checkout's starting commit. */
  readonly base: string | null;
  readonly history: NonNullable<ToolReply<"pushHistory">>;
}

/** Throws if an update drops commits or changes CI without consent. It believes the git host and hashes, and no more. */
export function checkHistory(push: Case): void {
  const { ref, oldId, newId } = push.update;
  const objects = new GitObjects(Buffer.from(push.history.objects, "base64"), newId.length > 40 ? "sha256" : "sha1");
  if (!push.force && oldId !== undefined && !objects.leadTo([newId], oldId)) {
    throw new PaddockError("conflict", `${ref} has commits that this push would drop. Merge them, or give force.`);
  }
  if (push.allowCiChanges) return;

  const paths = ciChanges(objects, newId, trustedBaselines(objects, push));
  if (paths?.length === 0) return;
  const more = paths && paths.length > NAMED_PATHS ? ` and ${paths.length - NAMED_PATHS} more` : "";
  const cause = paths
    ? `This push changes CI definitions, which run with the repository's secrets: ${paths.slice(0, NAMED_PATHS).join(", ")}${more}.`
    : `This push could not be checked for changes to CI definitions: its trees are malformed, or over ${limits.pushHistoryBytes} bytes.`;
  throw new PaddockError("ci_change_refused", `${cause} Review the diff, then consent with allowCiChanges.`);
}

/** Commits whose CI definitions the repository has accepted already. The container's word makes none so. */
function trustedBaselines(objects: GitObjects, { remoteRefs, policy, base, history }: Case): (string | null)[] {
  const refs = [...remoteRefs];
  const branchTips = new Set(refs.filter(([ref]) => ref.startsWith("refs/heads/")).map(([, id]) => id));
  if (branchTips.size === 0) return [null];
  // Only the last commit of a push is checked, so the history of a ref that sandboxes can write vouches for nothing.
  const protectedTips = refs.filter(([ref]) => !isWritable(ref, policy)).map(([, id]) => id);
  return history.baselines.filter((id) => branchTips.has(id) || (id === base && objects.leadTo(protectedTips, id)));
}

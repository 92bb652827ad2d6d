import type { Actor } from "../protocol/actor.ts";
import type { ActivityEntry, HostCount } from "../protocol/api/activity.ts";
import type { SandboxSummary } from "../protocol/api/sandboxes.ts";
import { describeUsd } from "../protocol/cost.ts";
import { isoTime } from "../protocol/fields.ts";
import { limits } from "../protocol/limits/index.ts";
import { shortened } from "../protocol/plain-text.ts";
import { plural } from "../protocol/quantities.ts";

/** What the trail keeps of a sandbox that is deleted. Its id is fixed, so that a repeated deletion adds no second one. */
export function finalTrailEntryOf(
  { id, name, usage }: SandboxSummary,
  hosts: HostCount[],
  actor: Actor,
): ActivityEntry {
  const named = (decision: HostCount["decision"]): string =>
    hosts.flatMap((each) => (each.decision === decision ? each.host : [])).join(", ") || "no host";
  const summary = `The sandbox ended. It used ${plural(usage?.tokens ?? 0, "token")} (${usage ? describeUsd(usage) : "no price"}), reached ${named("allowed")}, and was denied ${named("denied")}`;
  return {
    id: `end of ${id}`,
    at: isoTime(Date.now()),
    actor,
    via: "paddock",
    operation: "sandboxEnded",
    sandbox: id,
    sandboxName: name,
    summary: shortened(summary, limits.activitySummaryChars),
    outcome: "done",
    usage,
    hosts,
  };
}

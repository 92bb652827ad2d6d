import type { Settings } from "./api/sandboxes.ts";
import { PaddockError } from "./errors.ts";
import { limits } from "./limits/index.ts";

/** A sandbox's or a task's `egress`, with hosts added to its `allow` or taken from it. */
export function withHosts(
  egress: Settings["egress"],
  change: "allowHosts" | "disallowHosts",
  hosts: readonly string[],
): Settings["egress"] {
  const { allow: before = [] } = egress;
  const allow =
    change === "allowHosts" ? [...new Set([...before, ...hosts])] : before.filter((host) => !hosts.includes(host));
  if (allow.length <= limits.egressPatterns) return { ...egress, allow };
  const message = `A sandbox may allow ${limits.egressPatterns} hosts. Remove some, or allow *.suffix in their place.`;
  throw new PaddockError("limit_exceeded", message);
}

import type { Settings } from "../protocol/api/sandboxes.ts";
import { sha256Hex } from "../protocol/ids.ts";

/**
 * An install may write its variables to disk, and fetches whatever its rules let it. So only
 * sandboxes that have both in common share a disk, and neither learns anything from it.
 */
export function warmStartKey({ image, env, egress, environment }: Settings, source: unknown[]): Promise<string> {
  const rules = egress.rules && egress.keepDefaults ? [...egress.rules, "*"] : egress.rules;
  const reach = [rules, egress.allow].map((names) => names?.toSorted());
  const { check: _, ...built } = environment ?? {};
  return sha256Hex(JSON.stringify([source, image, Object.entries(env).sort(), reach, built]));
}

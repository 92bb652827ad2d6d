import type { Settings } from "../protocol/api/sandboxes.ts";
import type { OwnerLimits } from "../protocol/owner-limits.ts";

type Limited = { [Key in "egress" | "agentPush" | "budget"]?: Settings[Key] | undefined };

function isAnyHost(pattern: string): boolean {
  return /^\*(\.[^.]+)?$/.test(pattern);
}

/** The first of the settings that goes past a limit: its field, and why. */
export function breachOf({ egress, agentPush, budget }: Limited, limits: OwnerLimits): string | undefined {
  const wide = limits.anyHost === false && egress?.allow?.find(isAnyHost);
  if (wide) return `egress.allow: the policy's limits.anyHost forbids ${wide}. Name the hosts.`;
  if (limits.agentPush === false && agentPush) return "agentPush: the policy's limits.agentPush forbids it.";
  if (limits.budget && budget !== undefined && (budget?.tokens ?? Infinity) > limits.budget.tokens) {
    return `budget: the policy's limits.budget allows at most ${limits.budget.tokens} tokens.`;
  }
  return undefined;
}

/** The settings, with whatever goes past a limit taken away. */
export function withinLimits<Given extends Limited>(settings: Given, limits: OwnerLimits): Given {
  const { egress, agentPush, budget } = settings;
  const allow = egress?.allow?.filter((pattern) => !isAnyHost(pattern));
  return {
    ...settings,
    ...(breachOf({ egress }, limits) && { egress: { ...egress, allow } }),
    ...(breachOf({ agentPush }, limits) && { agentPush: false }),
    ...(breachOf({ budget }, limits) && { budget: limits.budget }),
  };
}

import type { Settings } from "../protocol/api/sandboxes.ts";
import { describeAmount, smallerOf, UNITS } from "../protocol/cost.ts";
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
  const most = limits.budget ?? {};
  const unit = UNITS.find(
    (each) => (budget === null ? Number.MAX_VALUE : (budget?.[each] ?? 0)) > (most[each] ?? Infinity),
  );
  return unit && `budget: the policy's limits.budget allows at most ${describeAmount(most[unit] ?? 0, unit)}.`;
}

/** The settings, with whatever goes past a limit taken away. */
export function withinLimits<Given extends Limited>(settings: Given, limits: OwnerLimits): Given {
  const { egress, agentPush, budget } = settings;
  const allow = egress?.allow?.filter((pattern) => !isAnyHost(pattern));
  return {
    ...settings,
    ...(breachOf({ egress }, limits) && { egress: { ...egress, allow } }),
    ...(breachOf({ agentPush }, limits) && { agentPush: false }),
    ...(limits.budget && budget !== undefined && { budget: smallerOf(budget, limits.budget) }),
  };
}

import { isDeepStrictEqual } from "node:util";
import { defaultsFor, onTopOf } from "../policy/defaults.ts";
import { breachOf, withinLimits } from "../policy/owner-limits.ts";
import type { Defaults } from "../protocol/api/policy.ts";
import { sandboxSettings } from "../protocol/api/sandboxes.ts";
import { PaddockError } from "../protocol/errors.ts";
import type { OwnerLimits } from "../protocol/owner-limits.ts";
import { validate } from "../protocol/validate.ts";
import { loadRuleBook } from "../registry/rule-book.ts";
import type { RemoteTask } from "../tasks/task.ts";
import type { Context } from "./operation.ts";

/**
 * Refuses what a caller asks for past the owner's limits, and returns those. A task's own calls repeat what it was
 * once given, so they pass: like all that a fork inherits, the sandbox's record cuts that down to the limits.
 */
export async function requireWithinLimits({ principal, registry }: Context, asked: Defaults): Promise<OwnerLimits> {
  const limits = await registry.policy.limits();
  const breach = principal.task === undefined && breachOf(asked, limits);
  if (breach) throw new PaddockError("forbidden", breach);
  return limits;
}

/** What was asked for a new sandbox or task, on top of the defaults of its owner and its repository. */
export async function withDefaults<Asked extends Defaults>(
  context: Context,
  asked: Asked,
  repo: string | undefined,
): Promise<Asked> {
  const defaults = defaultsFor(await context.registry.policy.get(), repo);
  if (Object.keys(defaults).length === 0) return asked;
  // A rule that has been deleted since the policy named it is simply gone, as it is for a sandbox.
  const book = await loadRuleBook(context, context.principal.owner);
  const rules = defaults.egress?.rules?.filter((name) => book.has(name));
  const whole = onTopOf(rules ? { ...defaults, egress: { ...defaults.egress, rules } } : defaults, asked);
  // Together they may pass a bound that neither did alone.
  validate(sandboxSettings.partial().loose(), whole);
  return whole;
}

/** Cuts a task's budget and hosts down to the limits. Its sandboxes see to their own. */
export async function holdToLimits(task: RemoteTask, limits: OwnerLimits): Promise<void> {
  if (Object.keys(limits).length === 0) return;
  const { budget, egress, sandbox } = await task.record.get();
  // One that works in place has neither of its own.
  if (sandbox !== undefined) return;
  const within = withinLimits({ budget, egress }, limits);
  if (!isDeepStrictEqual(within.budget, budget)) await task.control.update({ budget: within.budget });
  if (breachOf({ egress }, limits)) await task.control.update({ egress: within.egress });
}

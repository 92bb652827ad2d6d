import { allOf, unlessMissing } from "../objects/calls.ts";
import { defaultsFor, onTopOf, patternOf } from "../policy/defaults.ts";
import { breachOf } from "../policy/owner-limits.ts";
import type { RuleBook } from "../policy/rule.ts";
import type { Defaults, OwnerPolicy, policyRoutes } from "../protocol/api/policy.ts";
import { PaddockError } from "../protocol/errors.ts";
import type { OwnerLimits } from "../protocol/owner-limits.ts";
import { loadRuleBook } from "../registry/rule-book.ts";
import { sandboxOf } from "../sandbox/sandbox.ts";
import { taskOf } from "../tasks/task.ts";
import { checkAgainstRules } from "./egress.ts";
import { hidePolicyValues } from "./hidden-values.ts";
import type { Context, Operations } from "./operation.ts";
import { withFields } from "./trail-lines.ts";
import { holdToLimits } from "./under-policy.ts";

export const policyOperations: Operations<typeof policyRoutes> = {
  getPolicy: {
    scope: "owner",
    role: "viewer",
    handle: ({ registry }) => registry.policy.get(),
    forReadOnly: hidePolicyValues,
  },
  putPolicy: {
    scope: "owner",
    role: "admin",
    trail: ({ defaults, repos = {}, limits = {} }) =>
      [
        Object.keys(limits).length > 0 ? withFields("Set the policy. Limits", limits) : "Set the policy. No limits",
        ...(defaults ? [withFields("Defaults", defaults)] : []),
        ...Object.entries(repos).map(([pattern, settings]) => withFields(pattern, settings)),
      ].join(". "),
    async handle(context, policy) {
      const { principal, registry } = context;
      refuseContradictions(policy, await loadRuleBook(context, principal.owner));
      await registry.policy.put(policy);
      // Also when they are as before: this may be the retry of a call that did not reach every sandbox.
      await spreadLimits(context, policy.limits ?? {});
      return policy;
    },
  },
};

function refuseContradictions(policy: OwnerPolicy, book: RuleBook): void {
  const check = (field: string, settings: Defaults): void => {
    const { egress = {}, env = {} } = onTopOf(settings, {} as Defaults);
    try {
      const breach = breachOf(settings, policy.limits ?? {});
      if (breach) throw new PaddockError("invalid_argument", breach);
      checkAgainstRules(book, { egress, env });
    } catch (error) {
      if (!(error instanceof PaddockError)) throw error;
      const within = error.code === "conflict" ? "egress.rules: " : "";
      throw new PaddockError("invalid_argument", `${field}.${within}${error.message}`);
    }
  };
  check("defaults", policy.defaults ?? {});
  const patterns = Object.keys(policy.repos ?? {});
  for (const [text, own] of Object.entries(policy.repos ?? {})) {
    const first = patterns.find((each) => patternOf(each) === patternOf(text));
    if (first !== text) throw new PaddockError("invalid_argument", `repos.${text}: is the same pattern as ${first}.`);
    check(`repos.${text}`, own);
  }
  // Each is right alone by now, and has yet to agree with what lies below it.
  for (const text of patterns) check(`repos.${text}`, defaultsFor(policy, exampleOf(patternOf(text))));
}

/** A repository that the pattern matches, and no more exact one does. */
function exampleOf(pattern: string): string {
  return /^[^/]*\./.test(pattern) ? pattern : `any.host/${pattern}`;
}

/** A task that has settled is held to them when it is next given work. */
async function spreadLimits({ env, registry }: Context, limits: OwnerLimits): Promise<void> {
  const [sandboxes, tasks] = await Promise.all([registry.sandboxes.ids(), registry.tasks.unsettledIds()]);
  await allOf([
    ...sandboxes.map((id) => unlessMissing(sandboxOf(env, id).limits.changed())),
    ...tasks.map((id) => unlessMissing(holdToLimits(taskOf(env, id), limits))),
  ]);
}

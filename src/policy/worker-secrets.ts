import { DEFAULT_OWNER } from "../protocol/api/owners.ts";
import { isProviderName, providerName } from "../protocol/providers.ts";
import type { Rule } from "./rule.ts";
import { holdsSubscription, UNNAMED_USER, withheld } from "./subscriptions.ts";

/** The built-in rules that can hold a Worker secret. */
export const GRANTABLE_RULES: readonly string[] = [...providerName.options, "github", "npm"].sort();

/** The default owner has every grant. Another has those that the admin has stored for it. */
export function grantsOf(owner: string, stored: readonly string[]): readonly string[] {
  return owner === DEFAULT_OWNER ? GRANTABLE_RULES : stored;
}

export function subscriptionAdvice(rule: string): string {
  return (
    `The Worker's secret for the rule "${rule}" is a personal Claude subscription, which serves only the owner ` +
    `"${DEFAULT_OWNER}" and cannot be granted. Set the Worker secret ANTHROPIC_API_KEY, or have each other owner store ` +
    `its own key with \`paddock rules set ${rule} --secret-stdin\`.`
  );
}

/** A deployment's rule as one owner gets it: without its Worker secrets, unless the owner has a grant. */
export function ruleForOwner(rule: Rule, owner: string, grants: readonly string[]): Rule {
  const { name, credentials } = rule;
  if (holdsSubscription(rule)) {
    return owner === DEFAULT_OWNER
      ? { ...rule, subscriber: UNNAMED_USER }
      : { ...withheld(rule, subscriptionAdvice(name)), upstream: undefined };
  }
  if (credentials.length === 0 || grants.includes(name)) return rule;
  const grantAdvice =
    `The owner "${owner}" has no grant for the Worker secret of the egress rule "${name}". ` +
    `The admin can give one with \`paddock rules grant ${name} ${owner}\` ` +
    `(PUT /v1/owners/${encodeURIComponent(owner)}/grants/${name}), ` +
    `or the owner can store its own key with \`paddock rules set ${name} --secret-stdin\`.`;
  // A git host and a registry serve public things with no credential. A model provider serves nothing.
  const closed = isProviderName(name) && { upstream: undefined, unusable: grantAdvice };
  return { ...rule, credentials: [], grantAdvice, ...closed };
}

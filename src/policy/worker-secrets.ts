import { DEFAULT_OWNER } from "../protocol/api/owners.ts";
import { isProviderName, providerName } from "../protocol/providers.ts";
import type { Rule } from "./rule.ts";

/** The built-in rules that can hold a Worker secret. */
export const GRANTABLE_RULES: readonly string[] = [...providerName.options, "github", "npm"].sort();

/** The default owner has every grant. Another has those that the admin has stored for it. */
export function grantsOf(owner: string, stored: readonly string[]): readonly string[] {
  return owner === DEFAULT_OWNER ? GRANTABLE_RULES : stored;
}

/** A deployment's rule as one owner gets it: without its Worker secrets, unless the owner has a grant. */
export function ruleForOwner(rule: Rule, owner: string, grants: readonly string[]): Rule {
  const { name, credentials } = rule;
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

import type { Settings } from "../protocol/api/sandboxes.ts";
import { PaddockError } from "../protocol/errors.ts";
import { PLACEHOLDER_KEY } from "../protocol/providers.ts";
import { isGitRule, type Remote, servesRemote } from "./git-access.ts";
import { hostsOverlap } from "./patterns.ts";
import { holdsCredential, type Rule, type RuleBook } from "./rule.ts";

/** The rules that a sandbox carries. One that has been deleted since it was named is simply gone. */
export function carriedRules(
  book: RuleBook,
  { rules, keepDefaults }: Settings["egress"],
  remotes: readonly Remote[],
): Rule[] {
  const named = [...new Set(rules)].flatMap((name) => book.get(name) ?? []);
  if (rules && !keepDefaults) return named;
  const usual = [...book.values()].filter((rule) => rule.byDefault || (isGitRule(rule) && servesRemote(rule, remotes)));
  // A rule that is asked for by name takes the place of a usual one that it could not be carried with.
  return [...named, ...usual.filter((rule) => !named.some((each) => sharedBy(each, rule)))];
}

/** What two rules both claim, if anything. */
function sharedBy(a: Rule, b: Rule): string | undefined {
  const host = a.hosts.find((ours) => b.hosts.some((theirs) => hostsOverlap(ours, theirs)));
  const variable = a.variables.find((name) => b.variables.includes(name));
  return host ? `the host ${host}` : variable && `the variable ${variable}`;
}

export function conflict(a: Rule, b: Rule, claimed: string): PaddockError {
  const message = `The egress rules "${a.name}" and "${b.name}" both claim ${claimed}. A sandbox can carry only one of them.`;
  return new PaddockError("conflict", message);
}

/** No rule ranks above another, so two that could take the same request are an error. */
export function refuseConflicts(rules: readonly Rule[]): void {
  for (const [index, a] of rules.entries()) {
    for (const b of rules.slice(index + 1)) {
      const claimed = sharedBy(a, b);
      if (claimed) throw conflict(a, b, claimed);
    }
  }
}

/** Refuses a variable of the caller's that would carry a real key into the container. */
export function refuseKeysInEnv(rules: readonly Rule[], env: Settings["env"]): void {
  for (const { name, variables } of rules) {
    const taken = variables.find((variable) => Object.hasOwn(env, variable));
    if (!taken) continue;
    const advice = `Store the key with PUT /v1/egress-rules/${name}, and it never enters the container.`;
    throw new PaddockError("invalid_argument", `env.${taken}: belongs to the egress rule "${name}". ${advice}`);
  }
}

/** What the container gets in place of credentials, and the client settings that the caller has not made. */
export function containerVariables(rules: readonly Rule[], env: Settings["env"]): Record<string, string> {
  const callers = new Set(Object.keys(env).map((name) => name.toUpperCase()));
  const settings = rules.flatMap((rule) => Object.entries(rule.clientSettings ?? {}));
  return Object.fromEntries([
    ...settings.filter(([name]) => !callers.has(name)),
    ...rules.filter(holdsCredential).flatMap((rule) => rule.variables.map((name) => [name, PLACEHOLDER_KEY])),
  ]);
}

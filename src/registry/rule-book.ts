import type { Env } from "../env.ts";
import { unseal } from "../objects/sealing.ts";
import { withApp } from "../policy/github-app.ts";
import { ownerRule } from "../policy/owner-rule.ts";
import type { Rule, RuleBook } from "../policy/rule.ts";
import { grantsOf, ruleForOwner } from "../policy/worker-secrets.ts";
import { messageOf } from "../protocol/errors.ts";
import { egressOf } from "./egress-stub.ts";
import { openApp } from "./github-app.ts";
import type { RemoteRegistry } from "./registry.ts";
import { type StoredRule, sealingPurpose } from "./rules.ts";

interface Sources {
  readonly env: Env;
  readonly exports: unknown;
  readonly registry: RemoteRegistry;
}

export async function loadRuleBook({ env, exports, registry }: Sources, owner: string): Promise<RuleBook> {
  const [deployment, stored, granted, app] = await Promise.all([
    egressOf(exports).deploymentRules(),
    registry.rules.list(),
    registry.rules.granted(),
    registry.gitHubApp.get(),
  ]);
  const grants = grantsOf(owner, granted);
  const book = new Map(deployment.map((rule) => [rule.name, ruleForOwner(rule, owner, grants)]));
  for (const rule of stored) book.set(rule.name, await open(env, owner, rule, book));
  if (!app) return book;
  try {
    return withApp(book, await openApp(env, owner, app));
  } catch (error) {
    // The other rules still work, and the app can still be replaced.
    const rule = book.get("github");
    return rule ? book.set(rule.name, { ...rule, unusable: messageOf(error) }) : book;
  }
}

async function open(env: Env, owner: string, { credential, ...scope }: StoredRule, book: RuleBook): Promise<Rule> {
  if (!credential) return ownerRule(scope, book);
  const { sealed, ...place } = credential;
  try {
    const value = await unseal(env, sealingPurpose(owner, scope), sealed);
    return ownerRule({ ...scope, credential: { ...place, value } }, book);
  } catch (error) {
    // The other rules still work, and this one can still be replaced.
    return { ...ownerRule({ ...scope, credential: place }, book), unusable: messageOf(error) };
  }
}

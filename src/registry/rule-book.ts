import type { Env } from "../env.ts";
import { unseal } from "../objects/sealing.ts";
import { withApp } from "../policy/github-app.ts";
import { signInAgain } from "../policy/login.ts";
import { ownerRule } from "../policy/owner-rule.ts";
import type { Rule, RuleBook } from "../policy/rule.ts";
import { holdsSubscription, UNNAMED_USER } from "../policy/subscriptions.ts";
import { grantsOf, ruleForOwner } from "../policy/worker-secrets.ts";
import type { Credential } from "../protocol/api/egress.ts";
import { messageOf } from "../protocol/errors.ts";
import { isoTime } from "../protocol/fields.ts";
import { egressOf } from "./egress-stub.ts";
import { openApp } from "./github-app.ts";
import type { RemoteRegistry } from "./registry.ts";
import { type StoredLogin, type StoredRule, sealingPurpose } from "./rules.ts";

interface Sources {
  readonly env: Env;
  readonly exports: unknown;
  readonly registry: RemoteRegistry;
}

/** Every rule that an owner can use, with its credential opened: the deployment's, and over those the owner's own. */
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
  const { sealed, setBy = UNNAMED_USER, login, ...place } = credential;
  const withoutValue = ownerRule({ ...scope, credential: place }, book);
  if (login) return { ...withLogin(withoutValue, place, login), subscriber: login.isPersonal ? setBy : undefined };
  try {
    const value = await unseal(env, sealingPurpose(owner, scope), sealed);
    const rule = ownerRule({ ...scope, credential: { ...place, value } }, book);
    return { ...rule, subscriber: holdsSubscription(rule) ? setBy : undefined };
  } catch (error) {
    // The other rules still work, and this one can still be replaced.
    return { ...withoutValue, unusable: messageOf(error) };
  }
}

function withLogin(rule: Rule, place: Omit<Credential, "value">, stored: StoredLogin): Rule {
  const { id, server, redirectUri, signedInAt, refreshedAt, ended } = stored;
  const unusable = ended && signInAgain(rule.name, ended);
  const times = { signedInAt: isoTime(signedInAt), refreshedAt: refreshedAt ? isoTime(refreshedAt) : undefined };
  return {
    ...rule,
    credentials: [{ ...place, value: "", login: { rule: rule.name, id } }],
    login: { state: ended ? "ended" : "active", server, redirectUri, ...times, reason: unusable },
    unusable,
  };
}

import type { Actor } from "../protocol/actor.ts";
import { SUBSCRIPTION_TOKEN } from "./anthropic-keys.ts";
import type { Rule, RuleBook } from "./rule.ts";

// Both providers' terms keep a Claude or ChatGPT subscription to the one person who pays for it. So a rule that holds
// one has a `subscriber`, and serves a sandbox or a task only while that subscriber is its only user.

/** The user behind the admin token, service bindings and tokens that name no person. It owns the Worker's secrets. */
export const UNNAMED_USER = "a token that names no person";
const AUTOMATION = "an automation";

/** Whose work a call is: a person's address, or one of the two above, which no address can equal. */
export function userOf({ person, token, binding }: Actor): string {
  return person ?? (token !== undefined || binding ? UNNAMED_USER : AUTOMATION);
}

/** Whether its value is the token of a Claude subscription. */
export function holdsSubscription({ credentials }: Rule): boolean {
  return credentials.some(({ value, env }) => value.startsWith("sk-ant-oat") || env === SUBSCRIPTION_TOKEN.env);
}

/** The rules as they are for work in which each of `users` has had a hand. */
export function rulesForUsers(book: RuleBook, users: readonly string[]): RuleBook {
  return new Map(
    Array.from(book, ([name, rule]) => {
      const other = rule.subscriber && users.find((user) => user !== rule.subscriber);
      if (!other) return [name, rule];
      const advice = `Store an API key in its place, with \`paddock providers key ${name}\`.`;
      return [name, withheld(rule, `${whose(rule)}, so it does not serve work by ${other}. ${advice}`)];
    }),
  );
}

/** Why `user` may not join work that carries these rules, if a subscription serves that work. */
export function reasonToKeepOut(user: string, carried: readonly Rule[]): string | undefined {
  const rule = carried.find(({ subscriber }) => subscriber !== undefined && subscriber !== user);
  return rule && `${whose(rule)}, so work that uses it is closed to ${user}.`;
}

export function withheld(rule: Rule, why: string): Rule {
  return { ...rule, credentials: [], subscriber: undefined, unusable: why };
}

function whose({ name, subscriber }: Rule): string {
  return `The rule "${name}" holds a personal subscription that was set by ${subscriber}`;
}

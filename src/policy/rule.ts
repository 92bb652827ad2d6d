import type { Credential, EgressRule, RuleScope } from "../protocol/api/egress.ts";
import { hostOf } from "./addresses.ts";
import type { LoginName } from "./login.ts";
import { matchesHost } from "./patterns.ts";

export interface GitHubApp {
  readonly id: string;
  /** In PKCS#8. */
  readonly privateKey: string;
  readonly host: string;
  /** Of its GitHub's API, at the rule's upstream. */
  readonly root: string;
}

/** With `login`, the value is empty: an access token is fetched for each request as it leaves. */
export interface RuleCredential extends Credential {
  readonly login?: LoginName;
}

/** A rule from any source, ready to use. */
export interface Rule extends RuleScope, Pick<EgressRule, "source" | "byDefault" | "login" | "subscriber"> {
  /** An owner's rule has at most one. A built-in rule has a second for a gateway. */
  readonly credentials: readonly RuleCredential[];
  /** Mints tokens in place of its credentials. */
  readonly app?: GitHubApp;
  /** The variables that stand for its credential. No caller may set them. */
  readonly variables: readonly string[];
  /** Variables that point a client at the rule's host. */
  readonly clientSettings?: Readonly<Record<string, string>> | undefined;
  /** The start of each path that is left out at the upstream, as a gateway's URL may include the API's version. */
  readonly upstreamPrefix?: string | undefined;
  /** Only the paths that start with this get its credentials. */
  readonly credentialPrefix?: string;
  /** Present if its Worker secret is held back from this owner: how to get the grant. */
  readonly grantAdvice?: string | undefined;
  /** Why it can serve no request, and what to do about it. */
  readonly unusable?: string | undefined;
}

/** Every rule that an owner's sandboxes can carry, by name. */
export type RuleBook = ReadonlyMap<string, Rule>;

/** Whether the rule names this host, and so decides every request to it. */
export function claims(rule: Pick<Rule, "hosts">, host: string): boolean {
  return rule.hosts.some((pattern) => matchesHost(pattern, host));
}

/** A rule from code counts as holding one, since its `handle` may add it. */
export function holdsCredential(rule: Rule): boolean {
  return rule.source === "code" || rule.app !== undefined || rule.credentials.length > 0;
}

/** Where the rule sends a request. */
export function targetOf(rule: Pick<Rule, "upstream" | "upstreamPrefix">, url: URL): string {
  const base = rule.upstream?.replace(/\/+$/, "") ?? `https://${hostOf(url)}`;
  return `${base}${url.pathname.slice(rule.upstreamPrefix?.length)}${url.search}`;
}

/** A rule that replaces another keeps that one's client settings, such as npm's registry, if it serves the same hosts. */
export function inheritedClientSettings(replaced: Rule | undefined, by: Pick<Rule, "hosts">): Rule["clientSettings"] {
  return replaced?.hosts.every((host) => claims(by, host)) ? replaced.clientSettings : undefined;
}

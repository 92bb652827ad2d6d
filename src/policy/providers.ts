import {
  PROVIDERS,
  type ProviderName,
  providerName,
  WIRE_FORMATS,
  type WireFormat,
  wireFormat,
} from "../protocol/providers.ts";
import { claims, type Rule } from "./rule.ts";

/** What tells whether a rule leads to a model. */
type Clues = Pick<Rule, "name" | "upstream" | "provider"> & Partial<Pick<Rule, "variables">>;

/** The provider that requests for `host` reach, under whatever name their rule goes. */
export function providerAt(host: string, rule: Clues | undefined): ProviderName | undefined {
  const where = (matches: (name: ProviderName) => boolean | undefined): ProviderName | undefined =>
    providerName.options.find(matches);
  const byUpstream = where((name) => rule?.upstream?.toLowerCase().includes(`//${PROVIDERS[name].host}`));
  // A rule that declares its own endpoint may borrow a provider's host, name or variable, and lead elsewhere.
  if (rule?.provider && rule.upstream) return byUpstream;
  const byAddress = byUpstream ?? where((name) => host === PROVIDERS[name].host);
  if (rule?.provider) return byAddress;
  return (
    byAddress ??
    // A rule that is called "google" may be for any of Google's APIs.
    where((name) => rule?.name === name && name !== "google") ??
    where((name) => PROVIDERS[name].variables.some((variable) => rule?.variables?.includes(variable)))
  );
}

/** Whether requests for `host` reach a model, so that the meter and the provider guard apply. */
export function reachesProvider(host: string, rule: Clues | undefined): boolean {
  return rule?.provider !== undefined || providerAt(host, rule) !== undefined;
}

/** The format of a call whose reply states its usage. Any other path has none. */
export function formatOfCall(path: string): WireFormat | undefined {
  return wireFormat.options.find((format) => WIRE_FORMATS[format].calls.test(path));
}

export function isFreeCall(path: string): boolean {
  return Object.values(WIRE_FORMATS).some(({ freeCalls }) => freeCalls?.test(path));
}

/**
 * Google reads another key, another method and even a request's body from the query, where no guard would see them.
 * With any other `alt`, its reply would be in a form that the meter cannot read.
 */
export function withPlainQuery(target: string): string {
  const url = new URL(target);
  const kept = [...url.searchParams].filter(([name, value]) =>
    name === "alt" ? ["json", "sse"].includes(value) : ["pageSize", "pageToken"].includes(name),
  );
  url.search = new URLSearchParams(kept).toString();
  return url.href;
}

export function keyAdvice(provider: ProviderName): string {
  const secrets =
    provider === "anthropic" ? "ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN" : PROVIDERS[provider].variables[0];
  return `Set the Worker secret ${secrets} (locally, in .dev.vars), or store a key with PUT /v1/providers/${provider}/key.`;
}

/** A CLI will not start without a credential, so a provider's rule that names no variable gets the usual one. */
export function impliedVariables(rule: Pick<Rule, "hosts">): string[] {
  return Object.values(PROVIDERS).flatMap(({ host, variables }) => (claims(rule, host) ? [variables[0]] : []));
}

import type { Credential } from "../protocol/api/egress.ts";
import { claims, holdsCredential, type Rule } from "./rule.ts";

export type Provider = "anthropic" | "openai";

/** Each provider's host, and the variables in which its CLI looks for a credential, the usual one first. */
export const PROVIDERS = {
  anthropic: {
    host: "api.anthropic.com",
    variables: ["ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_AUTH_TOKEN"],
  },
  openai: { host: "api.openai.com", variables: ["OPENAI_API_KEY", "CODEX_API_KEY"] },
} as const;

export function isProvider(name: string): name is Provider {
  return Object.hasOwn(PROVIDERS, name);
}

export interface ProviderStatus {
  readonly hasCredential: boolean;
  /** The carried rule that serves the provider. */
  readonly rule?: string;
  /** Which secret or rule to set. */
  readonly advice: string;
}

/** Whether requests for `host` reach a model provider, under whatever name the rule goes. */
export function reachesProvider(host: string, rule: Rule | undefined): boolean {
  return Object.entries(PROVIDERS).some(
    ([name, provider]) =>
      host === provider.host ||
      rule?.name === name ||
      rule?.upstream?.toLowerCase().includes(`//${provider.host}`) ||
      provider.variables.some((variable) => rule?.variables.includes(variable)),
  );
}

/** Whether the path is that of a call whose reply states its usage. */
export function isModelCall(path: string): boolean {
  return /\/(messages|responses|responses\/compact|completions|embeddings)$/.test(path);
}

export function keyAdvice(provider: Provider): string {
  const secrets = provider === "anthropic" ? "ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN" : "OPENAI_API_KEY";
  return `Set the Worker secret ${secrets} (locally, in .dev.vars), or store a key with PUT /v1/egress-rules/${provider}.`;
}

export function statusOf(provider: Provider, carried: readonly Rule[]): ProviderStatus {
  const { host, variables } = PROVIDERS[provider];
  const rule = carried.find((each) => claims(each, host));
  if (!rule) {
    const advice = `This sandbox carries no rule for ${host}. Its egress.rules need one, such as "${provider}", with a key for ${variables[0]}.`;
    return { hasCredential: false, advice };
  }
  const ownAdvice = `Store a key for ${variables[0]} as the credential of PUT /v1/egress-rules/${rule.name}.`;
  const advice = rule.unusable ?? (rule.source === "owner" ? ownAdvice : keyAdvice(provider));
  return { hasCredential: holdsCredential(rule), rule: rule.name, advice };
}

/** A CLI will not start without a credential, so a provider's rule that names no variable gets the usual one. */
export function impliedVariables(rule: Pick<Rule, "hosts">): string[] {
  return Object.values(PROVIDERS).flatMap(({ host, variables }) => (claims(rule, host) ? [variables[0]] : []));
}

export const ANTHROPIC_KEY = { header: "x-api-key", scheme: "raw", env: "ANTHROPIC_API_KEY" } as const;
export const SUBSCRIPTION_TOKEN = {
  header: "authorization",
  scheme: "bearer",
  env: "CLAUDE_CODE_OAUTH_TOKEN",
} as const;

/**
 * Anthropic takes a subscription token and an API key in different headers, and Claude Code looks for
 * them in different variables. One that was given in the other's place is moved to its own.
 */
export function placedByKind(credential: Credential, upstream?: string): Credential {
  const { value, header, env } = credential;
  if (header !== ANTHROPIC_KEY.header && header !== SUBSCRIPTION_TOKEN.header) return credential;
  const isUsualVariable = env === undefined || env === ANTHROPIC_KEY.env || env === SUBSCRIPTION_TOKEN.env;
  const movedTo = (place: Omit<Credential, "value">): Credential => ({
    value,
    ...place,
    ...(!isUsualVariable && { env }),
  });
  if (value.startsWith("sk-ant-oat")) return movedTo(SUBSCRIPTION_TOKEN);
  // A gateway may want an API key as a bearer's.
  const isForGateway = upstream !== undefined && env !== SUBSCRIPTION_TOKEN.env;
  return value.startsWith("sk-ant-api") && !isForGateway ? movedTo(ANTHROPIC_KEY) : credential;
}

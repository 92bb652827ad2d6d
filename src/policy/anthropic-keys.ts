import type { Credential } from "../protocol/api/egress.ts";

const ANTHROPIC_KEY = { header: "x-api-key", scheme: "raw", env: "ANTHROPIC_API_KEY" } as const;
export const SUBSCRIPTION_TOKEN = {
  header: "authorization",
  scheme: "bearer",
  env: "CLAUDE_CODE_OAUTH_TOKEN",
} as const;

/**
 * Anthropic takes a subscription token and an API key in different headers, and Claude Code looks for
 * them in different variables. One that was given in the other's place is moved to its own.
 */
export function whereAnthropicWantsIt(credential: Credential, upstream?: string): Credential {
  const { value, header, env } = credential;
  if (header !== ANTHROPIC_KEY.header && header !== SUBSCRIPTION_TOKEN.header) return credential;
  const isUsualVariable = env === undefined || env === ANTHROPIC_KEY.env || env === SUBSCRIPTION_TOKEN.env;
  const movedTo = (place: Omit<Credential, "value">): Credential => ({
    value,
    ...place,
    ...(!isUsualVariable && { env }),
  });
  if (value.startsWith("sk-ant-oat")) return movedTo(SUBSCRIPTION_TOKEN);
  // A gateway may want an API key as a bearer token.
  const isForGateway = upstream !== undefined && env !== SUBSCRIPTION_TOKEN.env;
  return value.startsWith("sk-ant-api") && !isForGateway ? movedTo(ANTHROPIC_KEY) : credential;
}

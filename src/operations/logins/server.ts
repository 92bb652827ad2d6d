import { CHATGPT } from "../../oauth-client/chatgpt.ts";
import { Discovery, type Found } from "../../oauth-client/discovery.ts";
import { hostOf, isLoopback } from "../../policy/addresses.ts";
import { checkDestination } from "../../policy/destinations.ts";
import { claims, targetOf } from "../../policy/rule.ts";
import type { RuleScope } from "../../protocol/api/egress.ts";
import type { LoginSettings } from "../../protocol/api/logins.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { PROVIDERS } from "../../protocol/providers.ts";
import type { Caller } from "../operation.ts";

const CLAUDE_SIGN_IN = /(^|\.)(claude\.ai|claude\.com|anthropic\.com)$/;
const CHATGPT_SIGN_IN = /(^|\.)(openai\.com|chatgpt\.com)$/;

export function isForChatGpt(rule: RuleScope): boolean {
  return claims(rule, PROVIDERS.openai.host);
}

/** The OAuth server for a rule, unless a provider's terms forbid signing in to it from here. */
export async function serverFor(caller: Caller, rule: RuleScope, settings: LoginSettings): Promise<Found> {
  if (claims(rule, PROVIDERS.anthropic.host)) throw noClaudeSignIn();
  if (rule.name === "github") {
    const advice = "Use `paddock github connect` for an app, or `paddock rules set github --secret-stdin` for a token.";
    throw new PaddockError("unsupported", `The rule "github" takes no login. ${advice}`);
  }
  if (isForChatGpt(rule)) return chatGptServer(caller, settings);

  const found = await find(rule, settings, caller.principal.admin);
  const host = hostOf(new URL(found.server.token_endpoint));
  if (CLAUDE_SIGN_IN.test(host)) throw noClaudeSignIn();
  if (CHATGPT_SIGN_IN.test(host)) throw new PaddockError("unsupported", "For ChatGPT, use `paddock login openai`.");
  return { ...found, scope: settings.scope ?? found.scope };
}

async function find(rule: RuleScope, settings: LoginSettings, admin: boolean): Promise<Found> {
  const { resource, issuer, authorizationEndpoint, tokenEndpoint } = settings;
  if (resource && !claims(rule, hostOf(new URL(resource)))) {
    throw new PaddockError("invalid_argument", `resource: must be on a host of the rule: ${rule.hosts.join(", ")}.`);
  }
  if (authorizationEndpoint || tokenEndpoint) {
    if (!authorizationEndpoint || !tokenEndpoint) {
      throw new PaddockError("invalid_argument", "Give authorizationEndpoint and tokenEndpoint together.");
    }
    checkDestination("tokenEndpoint", tokenEndpoint, admin);
    const endpoints = { authorization_endpoint: authorizationEndpoint, token_endpoint: tokenEndpoint };
    return { server: { issuer: issuer ?? new URL(authorizationEndpoint).origin, ...endpoints }, resource };
  }
  if (issuer) return { server: await new Discovery("issuer", issuer, admin).server(), resource };
  const host = rule.hosts.find((each) => !each.startsWith("*"));
  if (!resource && !host)
    throw new PaddockError("invalid_argument", "resource: is needed, as the rule names no one host.");
  const url = new URL(resource ?? `https://${host}/mcp`);
  return new Discovery("upstream", targetOf(rule, url), admin).fromResource(url);
}

async function chatGptServer({ via, origin, principal }: Caller, { issuer }: LoginSettings): Promise<Found> {
  // Cloudflare routes by hostname, so only a Worker on this computer is ever called at a loopback address.
  if (via !== "http" || !origin || !isLoopback(hostOf(new URL(origin)))) {
    throw new PaddockError(
      "unsupported",
      "OpenAI allows its sign-in only for a program on your own computer, so it works only under `npm start`. " +
        "Here, store an API key with `paddock providers key openai`.",
    );
  }
  const server = await new Discovery("issuer", issuer ?? CHATGPT.issuer, principal.admin).server();
  return { server: { ...server, scopes_supported: undefined }, resource: CHATGPT.resource, scope: CHATGPT.scope };
}

function noClaudeSignIn(): PaddockError {
  return new PaddockError(
    "unsupported",
    "Paddock has no Claude sign-in, as Anthropic's terms do not let another product offer one: " +
      "https://code.claude.com/docs/en/legal-and-compliance. Store a key with `paddock providers key anthropic`.",
  );
}

import * as oauth from "oauth4webapi";
import * as z from "zod";
import type { OAuthClient, OAuthTokens, Refresh } from "../policy/login.ts";
import { messageOf, PaddockError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits/index.ts";
import { MINUTE_MS, SECOND_MS } from "../protocol/limits/units.ts";
import { errorCodeIn, jsonOf, requestOptions } from "./http.ts";

/** The standard's codes for a grant that is gone, and those that OpenAI and GitHub use in their place. */
const GRANT_IS_GONE = /^(invalid_grant|invalid_client|unauthorized_client|token_expired)$|refresh_token/;

// Read by us and not by the library, which would refuse a reply for a fault in a part that we do not use, such as an
// identity token. By then the server has retired the old refresh token, and the new one would be lost.
const tokenReply = z.object({
  access_token: z.string().regex(/^[ -~]+$/),
  refresh_token: z.string().min(1).optional().catch(undefined),
  expires_in: z.coerce.number().positive().optional().catch(undefined),
  scope: z.string().optional().catch(undefined),
});

interface Issued {
  readonly tokens: OAuthTokens;
  readonly scope: string | undefined;
}

/** Swaps the code with which a browser came back. */
export async function redeemCode(client: OAuthClient, parameters: Record<string, string>): Promise<Issued> {
  const reply = await ask(client, "authorization_code", parameters);
  if ("tokens" in reply) return reply;
  throw new PaddockError("credential_refused", `The sign-in failed, as ${answered(client, reply.error)}.`);
}

/** Never throws. After a reply that was cut it asks again at once, while a server still takes the old refresh token. */
export async function refresh(client: OAuthClient, refreshToken: string): Promise<Refresh> {
  const deadline = Date.now() + limits.oauthReplyMs;
  async function attempt(): Promise<Refresh> {
    try {
      const reply = await ask(client, "refresh_token", { refresh_token: refreshToken }, deadline - Date.now());
      // A server that does not rotate sends no new one.
      if ("tokens" in reply)
        return { tokens: { ...reply.tokens, refreshToken: reply.tokens.refreshToken ?? refreshToken } };
      const why = answered(client, reply.error);
      return GRANT_IS_GONE.test(reply.error) ? { ended: why } : { failed: `${why}.` };
    } catch (error) {
      return { failed: messageOf(error) };
    }
  }
  const first = await attempt();
  return "failed" in first && Date.now() < deadline ? attempt() : first;
}

/** Tells the server to end the grant, if it has an endpoint for that (RFC 7009). */
export async function revoke(client: OAuthClient, { refreshToken, accessToken }: OAuthTokens): Promise<void> {
  const { id, revocationEndpoint } = client;
  if (!revocationEndpoint) return;
  const server = { issuer: revocationEndpoint, revocation_endpoint: revocationEndpoint };
  const token = refreshToken ?? accessToken;
  const response = await oauth.revocationRequest(server, { client_id: id }, proofOf(client), token, requestOptions());
  if (!response.ok) throw new PaddockError("upstream_failed", answered(client, String(response.status)));
}

async function ask(
  client: OAuthClient,
  grantType: string,
  parameters: Record<string, string>,
  timeoutMs?: number,
): Promise<Issued | { readonly error: string }> {
  const { id, tokenEndpoint, resource } = client;
  const askedAt = Date.now();
  const response = await oauth.genericTokenEndpointRequest(
    { issuer: tokenEndpoint, token_endpoint: tokenEndpoint },
    { client_id: id },
    proofOf(client),
    grantType,
    { ...parameters, ...(resource && { resource }) },
    requestOptions(timeoutMs),
  );
  const body = await jsonOf(response);
  const reply = response.ok && tokenReply.safeParse(body).data;
  if (!reply) return { error: (response.status < 500 && errorCodeIn(body)) || `${response.status} with no token` };
  const lifetimeMs = reply.expires_in && reply.expires_in * SECOND_MS;
  const times = lifetimeMs && {
    expiresAt: askedAt + lifetimeMs,
    refreshAt: askedAt + Math.max(lifetimeMs - MINUTE_MS, lifetimeMs / 2),
  };
  return {
    tokens: { accessToken: reply.access_token, refreshToken: reply.refresh_token, ...times },
    scope: reply.scope,
  };
}

function proofOf({ id, secret }: OAuthClient): oauth.ClientAuth {
  if (!secret) return oauth.None();
  if (secret.sentIn === "body") return oauth.ClientSecretPost(secret.value);
  // The library also escapes `-`, `_` and `.`, which many servers do not undo.
  const pair = `${encodeURIComponent(id)}:${encodeURIComponent(secret.value)}`;
  return (_server, _client, _body, headers) => headers.set("authorization", `Basic ${btoa(pair)}`);
}

function answered({ tokenEndpoint }: OAuthClient, error: string): string {
  return `${new URL(tokenEndpoint).host} answered ${error}`;
}

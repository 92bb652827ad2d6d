import * as oauth from "oauth4webapi";
import type { OAuthClient } from "../policy/login.ts";
import { messageOf, PaddockError } from "../protocol/errors.ts";
import type { Found } from "./discovery.ts";
import { errorCodeIn } from "./http.ts";

/** What ties the browser's answer to the request that it was sent with. */
export interface Expected {
  readonly server: Pick<oauth.AuthorizationServer, "issuer" | "authorization_response_iss_parameter_supported">;
  readonly redirectUri: string;
  readonly state: string;
  readonly verifier: string;
}

/** The authorization code flow with PKCE. `extra` has the parameters that only one server knows. */
export async function authorizationRequest(
  { server, scope }: Found,
  client: OAuthClient,
  redirectUri: string,
  extra: Record<string, string> = {},
): Promise<{ url: string; expected: Expected }> {
  const [state, verifier] = [oauth.generateRandomState(), oauth.generateRandomCodeVerifier()];
  const scopes = new Set(scope?.split(" ").filter(Boolean));
  // An OpenID provider gives a refresh token only for this scope, and only if it is told to ask for consent.
  const addsOffline = server.scopes_supported?.includes("offline_access") && scopes.size > 0;
  if (addsOffline) scopes.add("offline_access");
  const parameters = {
    response_type: "code",
    client_id: client.id,
    redirect_uri: redirectUri,
    state,
    code_challenge: await oauth.calculatePKCECodeChallenge(verifier),
    code_challenge_method: "S256",
    resource: client.resource,
    scope: [...scopes].join(" "),
    prompt: addsOffline ? "consent" : undefined,
    nonce: scopes.has("openid") ? oauth.generateRandomNonce() : undefined,
    ...extra,
  };
  const url = new URL(server.authorization_endpoint);
  for (const [name, value] of Object.entries(parameters)) if (value) url.searchParams.set(name, value);
  const { issuer, authorization_response_iss_parameter_supported: namesItself = false } = server;
  const answerer = { issuer, authorization_response_iss_parameter_supported: namesItself };
  return { url: url.href, expected: { server: answerer, redirectUri, state, verifier } };
}

/** Checks the browser's answer, and returns the parameters with which its code is redeemed. */
export function redemptionOf(answer: URLSearchParams, expected: Expected, { id }: OAuthClient): Record<string, string> {
  const { server, redirectUri, state, verifier } = expected;
  try {
    const code = oauth.validateAuthResponse(server, { client_id: id }, answer, state).get("code");
    if (!code) throw new Error("it has no code");
    return { code, redirect_uri: redirectUri, code_verifier: verifier };
  } catch (error) {
    const refusal = errorCodeIn(error);
    if (refusal) throw new PaddockError("credential_refused", `The sign-in was refused (${refusal}).`);
    throw new PaddockError("invalid_argument", `callback: is not the answer to this sign-in (${messageOf(error)}).`);
  }
}

import * as oauth from "oauth4webapi";
import { messageOf, PaddockError } from "../../protocol/errors.ts";
import type { Identity } from "../../registry/people.ts";
import { fetchFromProvider, identityIn } from "./provider.ts";
import type { OidcSettings } from "./settings.ts";

/** What ties the provider's answer to the request for it. */
export interface Proofs {
  readonly nonce: string;
  readonly codeVerifier: string;
}

export function newProofs(): Proofs {
  return { nonce: oauth.generateRandomNonce(), codeVerifier: oauth.generateRandomCodeVerifier() };
}

/** OpenID Connect's authorization code flow, with PKCE. */
export class OidcProvider {
  readonly #settings: OidcSettings;
  readonly #server: oauth.AuthorizationServer;
  readonly #client: oauth.Client;
  readonly #redirectUri: string;

  static async discover(settings: OidcSettings, redirectUri: string): Promise<OidcProvider> {
    const { issuer } = settings;
    const response = await oauth.discoveryRequest(issuer, requestOptions(settings));
    const server = await oauth.processDiscoveryResponse(issuer, response).catch((cause: unknown) => {
      const message = `${issuer} is not an OpenID issuer (${messageOf(cause)}). Check PADDOCK_OIDC_ISSUER.`;
      throw new PaddockError("upstream_failed", message, { cause });
    });
    return new OidcProvider(settings, server, redirectUri);
  }

  private constructor(settings: OidcSettings, server: oauth.AuthorizationServer, redirectUri: string) {
    this.#settings = settings;
    this.#server = server;
    this.#client = { client_id: settings.clientId };
    this.#redirectUri = redirectUri;
  }

  async authorizationUrl(state: string, { nonce, codeVerifier }: Proofs): Promise<string> {
    // Some providers name groups only for this scope, and others refuse a scope that they do not know.
    const usualScope = `openid email profile${this.#server.scopes_supported?.includes("groups") ? " groups" : ""}`;
    const parameters = {
      response_type: "code",
      client_id: this.#client.client_id,
      redirect_uri: this.#redirectUri,
      scope: this.#settings.scope ?? usualScope,
      state,
      nonce,
      code_challenge: await oauth.calculatePKCECodeChallenge(codeVerifier),
      code_challenge_method: "S256",
    };
    const url = new URL(String(this.#server.authorization_endpoint));
    for (const [name, value] of Object.entries(parameters)) url.searchParams.set(name, value);
    return url.href;
  }

  /** `callback` is the address at which the browser came back. Its `state` has been opened to get `proofs`. */
  async identify(callback: URL, proofs: Proofs): Promise<Identity> {
    const { groupsClaim } = this.#settings;
    const tokens = await this.#redeem(callback, proofs);
    const inToken = oauth.getValidatedIdTokenClaims(tokens) as oauth.IDToken;
    const hasAddress = verdictIn(inToken) !== undefined;
    // A provider may keep the identity token small, and give the rest when asked.
    const asked = hasAddress && groupsClaim in inToken ? {} : await this.#userInfo(tokens.access_token, inToken.sub);
    const withAddress = hasAddress ? inToken : asked;
    if (String(verdictIn(withAddress)) !== "true") throw new Error("the provider names no verified email address");
    const claims = { ...asked, ...inToken };
    return identityIn({ email: withAddress.email, name: claims.name, groups: claims[groupsClaim] });
  }

  async #redeem(callback: URL, { nonce, codeVerifier }: Proofs): Promise<oauth.TokenEndpointResponse> {
    const [server, client, options] = [this.#server, this.#client, requestOptions(this.#settings)];
    const answer = oauth.validateAuthResponse(server, client, callback, oauth.skipStateCheck);
    const response = await oauth.authorizationCodeGrantRequest(
      server,
      client,
      this.#clientAuthentication(),
      answer,
      this.#redirectUri,
      codeVerifier,
      options,
    );
    const expected = { expectedNonce: nonce, requireIdToken: true };
    const tokens = await oauth.processAuthorizationCodeResponse(server, client, response, expected);
    await oauth.validateApplicationLevelSignature(server, response, options);
    return tokens;
  }

  #clientAuthentication(): oauth.ClientAuth {
    const { clientSecret } = this.#settings;
    if (!clientSecret) return oauth.None();
    // Providers disagree on how a secret is escaped in the Authorization header.
    const takesPost = this.#server.token_endpoint_auth_methods_supported?.includes("client_secret_post");
    return takesPost ? oauth.ClientSecretPost(clientSecret) : oauth.ClientSecretBasic(clientSecret);
  }

  async #userInfo(accessToken: string, subject: string): Promise<Record<string, unknown>> {
    if (!this.#server.userinfo_endpoint) return {};
    const response = await oauth.userInfoRequest(
      this.#server,
      this.#client,
      accessToken,
      requestOptions(this.#settings),
    );
    return oauth.processUserInfoResponse(this.#server, this.#client, subject, response);
  }
}

/** Whether the address is verified. Microsoft Entra ID has a claim of its own for that. */
function verdictIn(claims: Record<string, unknown>): unknown {
  return claims.email_verified ?? claims.xms_edov;
}

function requestOptions({ issuer }: OidcSettings): oauth.HttpRequestOptions<string, unknown> {
  return { [oauth.customFetch]: fetchFromProvider, [oauth.allowInsecureRequests]: issuer.protocol === "http:" };
}

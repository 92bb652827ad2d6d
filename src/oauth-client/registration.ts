import * as oauth from "oauth4webapi";
import * as z from "zod";
import type { OAuthClient } from "../policy/login.ts";
import type { LoginSettings } from "../protocol/api/logins.ts";
import { PaddockError } from "../protocol/errors.ts";
import type { Found, OAuthServer } from "./discovery.ts";
import { errorCodeIn, jsonOf, requestOptions } from "./http.ts";

/** From the one that we would rather use. Servers disagree on how a secret is escaped in a header. */
const AUTH_METHODS = ["none", "client_secret_post", "client_secret_basic"];
const ADVICE = "Register an app there yourself, and give its client id.";

const registration = z.object({
  client_id: z.string().min(1),
  client_secret: z.string().nullish(),
  token_endpoint_auth_method: z.string().nullish(),
});
type Registration = z.output<typeof registration>;

/** The client that the settings name, or else one that is registered now (RFC 7591). */
export async function clientFor(found: Found, settings: LoginSettings, redirectUri: string): Promise<OAuthClient> {
  const { server, resource } = found;
  const given: Registration = settings.clientId
    ? { client_id: settings.clientId, client_secret: settings.clientSecret }
    : await register(server, redirectUri);
  const method = given.token_endpoint_auth_method ?? firstSupported(server, AUTH_METHODS.slice(1));
  const value = method === "none" ? undefined : given.client_secret;
  return {
    id: given.client_id,
    secret: value ? { value, sentIn: method === "client_secret_basic" ? "header" : "body" } : undefined,
    tokenEndpoint: server.token_endpoint,
    revocationEndpoint: server.revocation_endpoint,
    resource,
  };
}

async function register(server: OAuthServer, redirectUri: string): Promise<Registration> {
  const { issuer, registration_endpoint } = server;
  if (!registration_endpoint) throw new PaddockError("unsupported", `${issuer} does not register clients. ${ADVICE}`);
  const metadata = {
    client_name: "Paddock",
    application_type: "native",
    redirect_uris: [redirectUri],
    grant_types: ["authorization_code", "refresh_token"],
    response_types: ["code"],
    token_endpoint_auth_method: firstSupported(server, AUTH_METHODS) ?? "none",
  };
  const endpoint = { issuer, registration_endpoint };
  const response = await oauth.dynamicClientRegistrationRequest(endpoint, metadata, requestOptions());
  const body = await jsonOf(response);
  const client = response.ok && registration.safeParse(body).data;
  if (client) return client;
  const cause = errorCodeIn(body) ?? response.status;
  throw new PaddockError("upstream_failed", `${issuer} did not register Paddock as a client (${cause}). ${ADVICE}`);
}

function firstSupported(server: OAuthServer, methods: readonly string[]): string | undefined {
  return methods.find((method) => server.token_endpoint_auth_methods_supported?.includes(method) ?? true);
}

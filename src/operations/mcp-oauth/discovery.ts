import { SCOPES } from "../../protocol/api/consent.ts";
import { OAuthError } from "./errors.ts";

// Paddock is both the resource and its authorization server. The issuer is the origin that the client called.

export const MCP_PATH = "/mcp";

export const OAUTH_PATHS = {
  resourceMetadata: `/.well-known/oauth-protected-resource${MCP_PATH}`,
  serverMetadata: "/.well-known/oauth-authorization-server",
  register: "/oauth/register",
  authorize: "/oauth/authorize",
  token: "/oauth/token",
  revoke: "/oauth/revoke",
} as const;

/** RFC 9728. */
export function resourceMetadata(origin: string): object {
  return {
    resource: origin + MCP_PATH,
    resource_name: "Paddock",
    authorization_servers: [origin],
    scopes_supported: SCOPES,
    bearer_methods_supported: ["header"],
  };
}

/** RFC 8414. */
export function serverMetadata(origin: string): object {
  return {
    issuer: origin,
    authorization_endpoint: origin + OAUTH_PATHS.authorize,
    token_endpoint: origin + OAUTH_PATHS.token,
    registration_endpoint: origin + OAUTH_PATHS.register,
    revocation_endpoint: origin + OAUTH_PATHS.revoke,
    scopes_supported: SCOPES,
    response_types_supported: ["code"],
    response_modes_supported: ["query"],
    grant_types_supported: ["authorization_code", "refresh_token"],
    code_challenge_methods_supported: ["S256"],
    token_endpoint_auth_methods_supported: ["none"],
    revocation_endpoint_auth_methods_supported: ["none"],
    client_id_metadata_document_supported: true,
    authorization_response_iss_parameter_supported: true,
  };
}

/** Refuses a client that wants a token for anything but this server's `/mcp`. Some name it by its origin alone. */
export function checkResource(origin: string, resource: string | undefined): void {
  if (resource === undefined) return;
  const named = URL.parse(resource)?.href.replace(/\/$/, "");
  if (named === origin || named === origin + MCP_PATH) return;
  throw new OAuthError("invalid_target", `resource: this server gives out tokens only for ${origin}${MCP_PATH}.`);
}

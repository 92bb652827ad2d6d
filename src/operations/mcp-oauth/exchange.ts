import { calculatePKCECodeChallenge } from "oauth4webapi";
import * as z from "zod";
import type { Env } from "../../env.ts";
import { SCOPES, type Scope } from "../../protocol/api/consent.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { sha256Hex } from "../../protocol/ids.ts";
import { limits } from "../../protocol/limits/index.ts";
import { SECOND_MS } from "../../protocol/limits/units.ts";
import { validate } from "../../protocol/validate.ts";
import { registryOf } from "../../registry/registry.ts";
import { record } from "../../trail/recorder.ts";
import { Passes } from "../passes.ts";
import { isAccessToken, issueAccessToken, openAccessToken, type TokenReference } from "./access-tokens.ts";
import { checkResource, MCP_PATH } from "./discovery.ts";
import { OAuthError } from "./errors.ts";

/** What a person has given to a client. */
interface Grant extends TokenReference {
  readonly clientHash: string;
  readonly scope: Scope;
  /** No refresh takes it past this time. */
  readonly endsAt?: string | undefined;
}

/** What ties a code to the request for it. */
interface Proofs {
  readonly redirectUri: string;
  readonly challenge: string;
}

/** Each swap of a code or a refresh token raises `renewals`, and so uses that code or token up. */
type Renewable = Grant & { readonly renewals: number };

const ENDED = "This grant is unknown, has expired or was revoked. Connect again.";
const codes = new Passes<{ grant: Grant } & Proofs>("mcp code", limits.signInCodeMs, ENDED);
const refreshTokens = new Passes<Renewable>("mcp refresh token", limits.mcpIdleMs, ENDED);

const common = z.object({ client_id: z.string(), resource: z.string().optional() });
const codeSwap = z.object({ code: z.string(), code_verifier: z.string().min(1), redirect_uri: z.string().optional() });
const refresh = z.object({ refresh_token: z.string() });

type Form = Readonly<Record<string, string>>;

export function issueCode(env: Env, grant: Grant, proofs: Proofs): Promise<string> {
  return codes.issue(env, { grant, ...proofs });
}

/** The token endpoint: swaps a code or a refresh token for an access token and the next refresh token. */
export async function exchange(env: Env, origin: string, form: Form): Promise<object> {
  const grant = await grantIn(env, form);
  const { client_id, resource } = validate(common, form);
  checkResource(origin, resource);
  if (grant.origin !== origin || grant.clientHash !== (await sha256Hex(client_id))) {
    throw new OAuthError("invalid_grant", "This grant is for another client or another server.");
  }
  const expiresAt = Math.min(Date.now() + limits.mcpIdleMs, grant.endsAt ? Date.parse(grant.endsAt) : Infinity);
  const renewal = await registryOf(env, grant.owner).tokens.renew(grant.tokenHash, grant.renewals, expiresAt);
  if (renewal.outcome === "reused") {
    recordEnd(env, grant, renewal.id, "Disconnect an MCP client, as its code or refresh token was used twice");
  }
  if (renewal.outcome !== "renewed") throw new OAuthError("invalid_grant", ENDED);
  return {
    token_type: "Bearer",
    access_token: await issueAccessToken(env, grant),
    expires_in: limits.mcpAccessTokenMs / SECOND_MS,
    refresh_token: await refreshTokens.issue(env, { ...grant, renewals: grant.renewals + 1 }),
    scope: SCOPES.slice(0, SCOPES.indexOf(grant.scope) + 1).join(" "),
  };
}

async function grantIn(env: Env, form: Form): Promise<Renewable> {
  if (form.grant_type === "refresh_token") return refreshTokens.open(env, validate(refresh, form).refresh_token);
  if (form.grant_type !== "authorization_code") {
    throw new OAuthError("unsupported_grant_type", "grant_type: must be authorization_code or refresh_token.");
  }
  const { code, code_verifier, redirect_uri } = validate(codeSwap, form);
  const { grant, redirectUri, challenge } = await codes.open(env, code);
  if (
    challenge !== (await calculatePKCECodeChallenge(code_verifier)) ||
    (redirect_uri ?? redirectUri) !== redirectUri
  ) {
    throw new OAuthError("invalid_grant", "The code_verifier or the redirect_uri is not the one for this code.");
  }
  return { ...grant, renewals: 0 };
}

/** RFC 7009. Either kind of token ends the whole grant, and one that is not known is no error. */
export async function revoke(env: Env, origin: string, form: Form): Promise<void> {
  const { token } = validate(z.object({ token: z.string() }), form);
  const opened = isAccessToken(token) ? openAccessToken(env, token, origin + MCP_PATH) : refreshTokens.open(env, token);
  const reference = await opened.catch((error: unknown) => {
    if (PaddockError.from(error)?.code !== "unauthorized") throw error;
  });
  const id = reference && (await registryOf(env, reference.owner).tokens.revokeByHash(reference.tokenHash));
  if (id) recordEnd(env, reference, id, "Disconnect an MCP client, at its own request");
}

function recordEnd(env: Env, { owner }: TokenReference, token: string, summary: string): void {
  record(env, owner, { actor: { token }, via: "mcp", operation: "revokeToken", summary, outcome: "done" });
}

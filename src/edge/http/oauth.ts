import { type Context, Hono } from "hono";
import type { Env } from "../../env.ts";
import { logInfo } from "../../objects/log.ts";
import { explain } from "../../operations/explain.ts";
import { registerClient } from "../../operations/mcp-oauth/clients.ts";
import { askForConsent } from "../../operations/mcp-oauth/consent.ts";
import { MCP_PATH, OAUTH_PATHS, resourceMetadata, serverMetadata } from "../../operations/mcp-oauth/discovery.ts";
import { OAuthError } from "../../operations/mcp-oauth/errors.ts";
import { exchange, revoke } from "../../operations/mcp-oauth/exchange.ts";
import { SCOPES } from "../../protocol/api/consent.ts";
import { readText } from "../../protocol/bounded-body.ts";
import type { PaddockError } from "../../protocol/errors.ts";
import { limits } from "../../protocol/limits/index.ts";
import { errorPage, wantsPage } from "../error-page.ts";
import { readJson } from "../read-json.ts";
import { PRIVATE, redirect } from "./private-replies.ts";

type Endpoints = { Bindings: { env: Env } };

/** The OAuth server with which an MCP client gets a token. None of its routes needs one. */
export const oauth = new Hono<Endpoints>();

// Some clients look for the resource's metadata without its path.
oauth.on("GET", [OAUTH_PATHS.resourceMetadata, OAUTH_PATHS.resourceMetadata.replace(MCP_PATH, "")], (c) =>
  Response.json(resourceMetadata(originOf(c))),
);

oauth.get(OAUTH_PATHS.serverMetadata, (c) => Response.json(serverMetadata(originOf(c))));

oauth.post(OAUTH_PATHS.register, async (c) =>
  Response.json(registerClient(await readJson(c.req.raw, limits.oauthMessageBytes)), { status: 201 }),
);

oauth.get(OAUTH_PATHS.authorize, async (c) => redirect(await askForConsent(c.env.env, originOf(c), c.req.query())));

oauth.post(OAUTH_PATHS.token, async (c) =>
  Response.json(await exchange(c.env.env, originOf(c), await formOf(c)), { headers: PRIVATE }),
);

oauth.post(OAUTH_PATHS.revoke, async (c) => {
  await revoke(c.env.env, originOf(c), await formOf(c));
  return new Response(null);
});

oauth.onError((cause, c) => {
  const error = explain(cause, "oauth");
  const code = oauthCodeOf(error);
  logInfo("call refused", { operation: "oauth", code });
  if (wantsPage(c.req.raw)) return errorPage("This MCP client cannot connect", error);
  const status = error.status === 401 ? 400 : error.status;
  return Response.json({ error: code, error_description: error.message }, { status, headers: PRIVATE });
});

function oauthCodeOf(error: PaddockError): string {
  if (error instanceof OAuthError) return error.oauthCode;
  if (error.code === "unauthorized") return "invalid_grant";
  return error.status < 500 ? "invalid_request" : "temporarily_unavailable";
}

/** The `WWW-Authenticate` header of a 401. At `/mcp` it tells a client where to sign in. */
export function challengeFor({ url, headers }: Request): string {
  const { origin, pathname } = new URL(url);
  const challenge = 'Bearer realm="Paddock"';
  if (pathname !== MCP_PATH) return challenge;
  const error = headers.has("authorization") ? ', error="invalid_token"' : "";
  return `${challenge}${error}, resource_metadata="${origin}${OAUTH_PATHS.resourceMetadata}", scope="${SCOPES.join(" ")}"`;
}

function originOf({ req }: Context<Endpoints>): string {
  return new URL(req.url).origin;
}

async function formOf({ req }: Context<Endpoints>): Promise<Record<string, string>> {
  return Object.fromEntries(new URLSearchParams(await readText(req.raw, limits.oauthMessageBytes)));
}

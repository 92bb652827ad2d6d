import * as z from "zod";
import type { Env } from "../../env.ts";
import { hostOf, isLoopback } from "../../policy/addresses.ts";
import { type ConsentRequest, type consentRoutes, SCOPES, type Scope } from "../../protocol/api/consent.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { sha256Hex } from "../../protocol/ids.ts";
import { limits } from "../../protocol/limits/index.ts";
import { validate } from "../../protocol/validate.ts";
import type { Operations } from "../operation.ts";
import { Passes } from "../passes.ts";
import { createToken, latestEndOfTokenBy } from "../token-creation.ts";
import { withFields } from "../trail-lines.ts";
import { findClient, mayRedirectTo } from "./clients.ts";
import { checkResource } from "./discovery.ts";
import { OAuthError } from "./errors.ts";
import { issueCode } from "./exchange.ts";

const parameter = z.string().max(limits.oauthParameterChars);

const authorizationQuery = z.object({
  client_id: z.string().max(limits.oauthClientIdChars),
  redirect_uri: parameter,
  response_type: z.literal("code"),
  code_challenge: z.string("is needed, as this server requires PKCE").regex(/^[\w-]{43}$/, "must be a SHA-256"),
  code_challenge_method: z.literal("S256"),
  state: parameter.optional(),
  scope: parameter.default(""),
  resource: parameter.optional(),
});

/** A client's request, checked, on its way through the consent page. */
interface Asked extends Pick<ConsentRequest, "name" | "publisher" | "scopes"> {
  readonly origin: string;
  readonly clientHash: string;
  readonly redirectUri: string;
  readonly challenge: string;
  readonly state?: string | undefined;
}

const LAPSED = "This request is unknown or has taken too long. Connect again from your MCP client.";
const requests = new Passes<Asked>("consent request", limits.signingInMs, LAPSED, "not_found");

/**
 * Checks a client's request, and returns the address of its consent page. A bad request is never sent back to the
 * client: anyone can register one, so that would let a link to Paddock lead anywhere.
 */
export async function askForConsent(env: Env, origin: string, query: unknown): Promise<string> {
  const { client_id, redirect_uri, code_challenge, state, scope, resource } = validate(authorizationQuery, query);
  checkResource(origin, resource);
  const client = await findClient(client_id);
  if (!mayRedirectTo(client, redirect_uri)) {
    throw new OAuthError("invalid_request", "redirect_uri: is not one that this client has registered.");
  }
  const request = await requests.issue(env, {
    origin,
    name: client.client_name,
    publisher: client.publisher,
    scopes: scopesUpTo(scope.split(" ")),
    clientHash: await sha256Hex(client_id),
    redirectUri: redirect_uri,
    challenge: code_challenge,
    state,
  });
  return `/#/consent?${new URLSearchParams({ request })}`;
}

/** A person may give less than a client asks for, and never more. If it names none of our scopes, they choose. */
function scopesUpTo(asked: readonly string[]): Scope[] {
  const widest = SCOPES.findLastIndex((scope) => asked.includes(scope));
  return widest < 0 ? [...SCOPES] : SCOPES.slice(0, widest + 1);
}

// As with any token, a viewer can make none. A member has every scope.
export const consentOperations: Operations<typeof consentRoutes> = {
  getConsentRequest: {
    scope: "owner",
    role: "member",
    async handle({ env }, { request }) {
      const asked = await requests.open(env, request);
      const { name, publisher, scopes } = asked;
      return { name, publisher, scopes, ...recipientOf(asked), refusalUrl: answer(asked, { error: "access_denied" }) };
    },
  },

  giveConsent: {
    scope: "owner",
    role: "member",
    trail: ({ scope, sandbox }) => withFields(`Let an MCP client connect, to ${scope}`, { sandbox }),
    async handle(context, { request, scope, sandbox }) {
      const { env, principal } = context;
      const asked = await requests.open(env, request);
      const { name, origin, clientHash, redirectUri, challenge } = asked;
      if (!asked.scopes.includes(scope)) {
        throw new PaddockError("invalid_argument", `scope: the client has not asked for "${scope}".`);
      }
      const role = scope === "work" ? "member" : "viewer";
      // Until the client swaps its code, the token lasts only as long as the code does.
      const creation = { name, role, sandbox, readOnly: false, expiresInMs: limits.signInCodeMs } as const;
      const { token } = await createToken(context, creation, recipientOf(asked).destination);
      const grant = { owner: principal.owner, tokenHash: await sha256Hex(token), origin, clientHash, scope };
      const code = await issueCode(
        env,
        { ...grant, endsAt: latestEndOfTokenBy(principal) },
        { redirectUri, challenge },
      );
      return { redirectUrl: answer(asked, { code }) };
    },
  },
};

function recipientOf({ redirectUri }: Asked): Pick<ConsentRequest, "destination" | "isLocal"> {
  const url = new URL(redirectUri);
  // With an app's own scheme, the host is only text, and could be made to look like anyone's.
  if (!/^https?:$/.test(url.protocol)) return { destination: `${url.protocol}//`, isLocal: true };
  return { destination: url.hostname, isLocal: isLoopback(hostOf(url)) };
}

/** `iss` tells a client that uses several servers which of them has answered (RFC 9207). */
function answer({ redirectUri, state, origin }: Asked, result: Record<string, string>): string {
  const url = new URL(redirectUri);
  const parameters = { ...result, iss: origin, ...(state !== undefined && { state }) };
  for (const [name, value] of Object.entries(parameters)) url.searchParams.set(name, value);
  return url.href;
}

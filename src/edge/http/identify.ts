import { unescape as percentDecode } from "node:querystring";
import * as z from "zod";
import type { Env } from "../../env.ts";
import { actingFor, authenticate } from "../../operations/authentication.ts";
import type { Principal } from "../../operations/authority.ts";
import { OWNER_HEADER } from "../../protocol/api/owners.ts";
import { name } from "../../protocol/fields.ts";
import { WAKE_HEADER } from "../../protocol/route.ts";
import { validate } from "../../protocol/validate.ts";

const ownHeaders = z.object({
  [OWNER_HEADER]: z
    .string()
    .transform((text) => percentDecode(text))
    .pipe(name)
    .optional(),
  [WAKE_HEADER]: z.enum(["true", "false"]).optional(),
});

/** Who an HTTP request is from. No cookie counts, since another origin could make a browser send it. */
export async function identify({ headers, url }: Request, env: Env): Promise<Principal> {
  const principal = await authenticate(env, bearerToken(headers) ?? socketToken(headers), url);
  const { [OWNER_HEADER]: named, [WAKE_HEADER]: wake } = validate(ownHeaders, Object.fromEntries(headers));
  return { ...actingFor(env, principal, named), passive: wake === "false" };
}

export function namedOwner(headers: Headers): string | undefined {
  return validate(ownHeaders, Object.fromEntries(headers))[OWNER_HEADER];
}

function bearerToken(headers: Headers): string | undefined {
  return /^Bearer +(.+)$/i.exec(headers.get("authorization") ?? "")?.[1];
}

/** A browser cannot set a WebSocket's headers, so it offers `bearer.<token>` as a subprotocol. */
function socketToken(headers: Headers): string | undefined {
  return /(?:^|,) *bearer\.([^, ]+)/.exec(headers.get("sec-websocket-protocol") ?? "")?.[1];
}

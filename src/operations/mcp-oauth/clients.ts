import { Buffer } from "node:buffer";
import * as z from "zod";
import { inTime } from "../../objects/deadline.ts";
import { hostOf, isLoopback, isPublicHost } from "../../policy/addresses.ts";
import { readText } from "../../protocol/bounded-body.ts";
import { messageOf } from "../../protocol/errors.ts";
import { name } from "../../protocol/fields.ts";
import { limits } from "../../protocol/limits/index.ts";
import { validate } from "../../protocol/validate.ts";
import { OAuthError, validateAs } from "./errors.ts";

// No client is stored. Its id is either the address of its metadata, or the metadata itself. The second kind needs no
// signature: anyone may register anything, so an id that someone makes up proves as little as one that we gave out.

const REGISTERED = "pdc1.";
/** With these, a browser would run or show the address itself, and hand it to no app. */
const BROWSER_SCHEME = /^(javascript|vbscript|data|blob|file|filesystem|about|view-source|ftp|wss?):$/;

const redirectUri = z
  .string()
  .max(limits.oauthParameterChars)
  .refine((text) => {
    const url = URL.parse(text);
    if (!url || url.username || url.password || text.includes("#")) return false;
    return url.protocol === "http:" ? isLoopback(hostOf(url)) : !BROWSER_SCHEME.test(url.protocol);
  }, "must be https, http on loopback or an app's own scheme, with no user or fragment");

const metadata = z.object({
  // It is only shown, so one that cannot be is no reason to refuse the client.
  client_name: name.catch("An MCP client"),
  redirect_uris: z.array(redirectUri).min(1),
});

export interface Client extends z.output<typeof metadata> {
  /** The host that serves its metadata document. */
  readonly publisher?: string;
}

/** RFC 7591. Every client is a public one, which proves itself with PKCE and has no secret. */
export function registerClient(given: unknown): object {
  const client = validateAs("invalid_client_metadata", metadata, given);
  const id = REGISTERED + Buffer.from(JSON.stringify(client)).toString("base64url");
  if (id.length > limits.oauthClientIdChars) {
    throw new OAuthError("invalid_client_metadata", "redirect_uris: are too long together. Register fewer.");
  }
  return {
    ...client,
    client_id: id,
    token_endpoint_auth_method: "none",
    grant_types: ["authorization_code", "refresh_token"],
    response_types: ["code"],
  };
}

export async function findClient(id: string): Promise<Client> {
  try {
    if (!id.startsWith(REGISTERED)) return await readMetadataDocument(id);
    return validate(metadata, JSON.parse(Buffer.from(id.slice(REGISTERED.length), "base64url").toString()));
  } catch (error) {
    const cause = error instanceof SyntaxError ? "its metadata is not JSON" : messageOf(error);
    throw new OAuthError("invalid_client", `client_id: this client is not known (${cause}).`);
  }
}

/** Anyone can make the Worker ask for this address, so it must be on the public internet and may not redirect. */
async function readMetadataDocument(id: string): Promise<Client> {
  const url = URL.parse(id);
  if (url?.protocol !== "https:" || url.href !== id || url.pathname === "/" || !isPublicHost(hostOf(url))) {
    throw new Error("it has not registered, and is not the public https address of a metadata document");
  }
  const text = await inTime(limits.oauthReplyMs, async (signal) => {
    const response = await fetch(id, { headers: { accept: "application/json" }, redirect: "manual", signal });
    if (response.status !== 200) throw new Error(`${url.host} answered ${response.status}`);
    return readText(response, limits.oauthMessageBytes);
  });
  const document = metadata.extend({ client_id: z.literal(id, "must be the document's own address") });
  return { ...validate(document, JSON.parse(text)), publisher: url.host };
}

/** It must match exactly, except that a program on loopback listens on whichever port is free (RFC 8252). */
export function mayRedirectTo({ redirect_uris }: Client, asked: string): boolean {
  const withoutPort = (uri: string): string => uri.replace(/^(http:\/\/[^/?]+?):\d{1,5}(?=[/?]|$)/, "$1");
  return URL.canParse(asked) && redirect_uris.some((each) => withoutPort(each) === withoutPort(asked));
}

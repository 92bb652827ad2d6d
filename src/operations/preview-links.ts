import type { Env } from "../env.ts";
import { PaddockError } from "../protocol/errors.ts";
import { previewDomain } from "../sandbox/previews/domain.ts";
import { sign, verify } from "./signatures.ts";

/** All that a preview's hostname says, which is enough to find it with no global object. */
export interface PreviewAddress {
  readonly sandboxId: string;
  readonly id: string;
  readonly port: number;
}

const LABEL = /^([1-9]\d{0,4})-([a-z0-9]{20})-([a-z0-9]{20})\.(.+?)\.?$/;
const LOOPBACK = /^(127\.[\d.]+|\[::1\]|(.+\.)?localhost)$/;

function labelOf({ port, id, sandboxId }: PreviewAddress): string {
  return `${port}-${id}-${sandboxId}`;
}

export function previewAt(env: Env, hostname: string): PreviewAddress | undefined {
  const [, port, id, sandboxId, domain] = LABEL.exec(hostname) ?? [];
  return id && sandboxId && domain === previewDomain(env)?.hostname ? { sandboxId, id, port: Number(port) } : undefined;
}

/** Says where previews are reached by someone who reaches the API at `apiOrigin`. */
export function previewOrigins(env: Env, apiOrigin: string | undefined): (address: PreviewAddress) => string {
  const domain = previewDomain(env);
  const api = apiOrigin === undefined ? undefined : new URL(apiOrigin);
  const isLocal = domain !== null && LOOPBACK.test(domain.hostname);
  const fromLoopback = api !== undefined && LOOPBACK.test(api.hostname);
  if (!domain || (isLocal && !domain.port && !fromLoopback)) {
    const message =
      "Set PADDOCK_PREVIEW_DOMAIN to a domain whose wildcard is routed to this Worker, or locally to localhost:<port>.";
    throw new PaddockError("unavailable", message);
  }
  // A token travels in clear only within this machine.
  const scheme = fromLoopback ? api.protocol : isLocal ? "http:" : "https:";
  const port = (fromLoopback && api.port) || domain.port || api?.port || "";
  return (address) => new URL(`${scheme}//${labelOf(address)}.${domain.hostname}:${port}`).origin;
}

/**
 * A private preview's token. It is good for this one hostname, for as long as the sandbox has the preview.
 * With the `tokenId` of an API token, it also ends with that one.
 */
export async function previewToken(env: Env, address: PreviewAddress, tokenId?: string): Promise<string> {
  const suffix = tokenId === undefined ? "" : `.${tokenId}`;
  return `${await sign(env, "previews", `${labelOf(address)}${suffix}`)}${suffix}`;
}

/** As `verify`, for what a visitor shows as a preview's token. */
export function verifyPreviewToken(env: Env, address: PreviewAddress, token: string): ReturnType<typeof verify> {
  const [signature = ""] = token.split(".");
  return verify(env, "previews", `${labelOf(address)}${token.slice(signature.length)}`, signature);
}

/** The `tokenId` that a preview's token claims to have been made with. */
export function tokenIdIn(token: string): string | undefined {
  return token.split(".")[1];
}

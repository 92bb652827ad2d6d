import { Buffer } from "node:buffer";
import { withToken } from "../github/app.ts";
import { headerValue } from "../policy/credentials.ts";
import type { Permit } from "../policy/decide.ts";
import { GITHUB_DOWNLOADS } from "../policy/github-downloads.ts";
import type { Credential } from "../protocol/api/egress.ts";
import { redact } from "./redaction.ts";

/** What could name another account than the rule's, or steer the gateway that holds it. */
const CREDENTIAL_HEADER = /^((proxy-)?authorization|cookie|(x-(goog-)?)?api-key|(private|job|x-auth)-token|cf-aig-.*)$/;
/** What could make the upstream see another host, method or path than the rule matched. */
const OVERRIDE_HEADER = /^x-(http-method(-override)?|method-override|forwarded-host|(original|rewrite)-url)$/;
/** With it, Google leaves fields out of its reply, and the usage could be one of them. */
const FIELD_MASK_HEADER = "x-goog-fieldmask";
/** All that a download needs. GitHub shows a repository's owner the `Referer`, for one. */
const DOWNLOAD_HEADER = /^(accept(-encoding)?|range|if-(range|none-match|modified-since)|user-agent)$/;
/** PyPI publishes what each download's User-Agent says, so the container's own could carry text to anyone. */
const PYPI_USER_AGENT = "paddock";
/** A shorter part of a credential could stand in an encoded text by chance. */
const SHORTEST_ENCODED = 12;

/** The container's request as it may leave, still without a credential. */
export function outbound(request: Request, permit: Permit, body: ReadableStream | null): Request {
  const headers = new Headers();
  for (const [name, value] of request.headers) {
    const dropped =
      name === "host" ||
      name === "expect" ||
      (permit.rule === GITHUB_DOWNLOADS.name && !DOWNLOAD_HEADER.test(name)) ||
      (permit.rule && OVERRIDE_HEADER.test(name)) ||
      (permit.metered && name === FIELD_MASK_HEADER) ||
      (permit.credentials && CREDENTIAL_HEADER.test(name));
    if (!dropped) headers.set(name, value);
  }
  if (permit.rule === "pypi") headers.set("user-agent", PYPI_USER_AGENT);
  // The meter and the redaction must be able to read the reply, whatever the container asked for.
  if (permit.metered) headers.set("accept-encoding", "identity");
  else if (permit.credentials) {
    headers.set("accept-encoding", /\bgzip\b(?!;)/.test(headers.get("accept-encoding") ?? "") ? "gzip" : "identity");
  }
  // The zone's cache is shared by all owners, and would serve one a reply that another's credential fetched.
  return new Request(permit.target, { method: request.method, headers, body, redirect: "manual", cache: "no-store" });
}

export function sendAsPermitted(request: Request, { credentials, appToken }: Permit): Promise<Response> {
  if (!appToken) return send(request, credentials);
  const scheme = appToken.use === "api" ? "bearer" : "basic";
  return withToken(appToken, (value) =>
    send(request, value ? [{ header: "authorization", scheme, value }] : credentials),
  );
}

export async function send(request: Request, credentials: readonly Credential[] = []): Promise<Response> {
  if (credentials.length === 0) return fetch(request);
  for (const credential of credentials) request.headers.set(credential.header, headerValue(credential));
  return redact(await fetch(request), credentials.flatMap(spellings));
}

/** The forms in which an upstream is likely to repeat a credential. */
function spellings(credential: Credential): string[] {
  const { scheme, value } = credential;
  const sent = headerValue(credential).replace(/^(Basic|Bearer|token) /i, "");
  const password = scheme === "basic" ? [value.slice(value.indexOf(":") + 1)] : [];
  return [value, sent, ...password].flatMap((text) => {
    const inJson = JSON.stringify(text).slice(1, -1);
    return [text, encodeURIComponent(text), inJson, inJson.replaceAll("/", "\\/"), ...inBase64(text)];
  });
}

/** Within a longer text, base64 spells it in one of three ways, by where it starts. Its edges depend on its neighbours. */
function inBase64(text: string): string[] {
  return [0, 1, 2]
    .map((skipped) => text.slice(skipped, text.length - ((text.length - skipped) % 3)))
    .filter(({ length }) => length >= SHORTEST_ENCODED)
    .map((whole) => Buffer.from(whole).toString("base64"));
}

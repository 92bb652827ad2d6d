import type { Env } from "../env.ts";
import { explain } from "../operations/explain.ts";
import { type PreviewAddress, previewAt } from "../operations/preview-links.ts";
import { Visitor } from "../operations/preview-visits.ts";
import { PREVIEW_TOKEN_HEADER, PREVIEW_TOKEN_PARAMETER } from "../protocol/api/previews.ts";
import { type ErrorCode, PaddockError } from "../protocol/errors.ts";
import { errorPage, wantsPage } from "./error-page.ts";
import { confineCookies, cookieMayCount, takeTokenCookies, tokenCookies } from "./preview-cookies.ts";

const TITLES: Partial<Record<ErrorCode, string>> = {
  unauthorized: "This preview is private",
  not_found: "There is no such preview",
  upstream_failed: "The app is not answering",
};

/** Answers a request for a preview's hostname, and no other. */
export function servePreview(request: Request, env: Env): Promise<Response> | undefined {
  const address = previewAt(env, new URL(request.url).hostname);
  if (!address) return undefined;
  return serve(request, env, address).catch((cause: unknown) => {
    const error = explain(cause, "preview");
    const title = TITLES[error.code] ?? "This preview cannot be shown just now";
    return wantsPage(request) ? errorPage(title, error) : error.toResponse();
  });
}

async function serve(request: Request, env: Env, address: PreviewAddress): Promise<Response> {
  const url = new URL(request.url);
  const headers = new Headers(request.headers);
  const inLink = takeTokenParameters(url);
  const inCookies = takeTokenCookies(headers);
  const tokens = [...inLink, headers.get(PREVIEW_TOKEN_HEADER) ?? [], cookieMayCount(request) ? inCookies : []].flat();
  const visitor = await Visitor.at(env, address, tokens);
  if (visitor.token && inLink.length > 0 && wantsPage(request)) {
    return swapLinkForCookie(request, url, tokenCookies(url, visitor.token, (await visitor.admit()).expiresAt));
  }
  // A service worker would see the link, token and all, the next time that this browser opened it.
  if (visitor.token && headers.has("service-worker")) {
    throw new PaddockError(
      "forbidden",
      "A private preview may not install a service worker. Make a public one for that.",
    );
  }

  headers.delete("forwarded");
  headers.set("x-forwarded-host", url.host);
  headers.set("x-forwarded-proto", url.protocol.slice(0, -1));
  headers.set("x-forwarded-for", headers.get("cf-connecting-ip") ?? "unknown");
  const { method, body, signal } = request;
  const response = await visitor.send(new Request(url, { method, headers, body, signal }));
  confineCookies(response.headers);
  // A cache must ask again before each use, or a page would still be served after its preview has ended.
  if (!/no-store/i.test(response.headers.get("cache-control") ?? "")) {
    response.headers.set("cache-control", "private, no-cache");
  }
  return response;
}

/** The rest of the query stays as it was written: dev servers tell `?raw` from `?raw=`. */
function takeTokenParameters(url: URL): string[] {
  const tokens = url.searchParams.getAll(PREVIEW_TOKEN_PARAMETER);
  const pairs = url.search.slice(1).split("&");
  const others = pairs.filter((pair) => !new URLSearchParams(pair).has(PREVIEW_TOKEN_PARAMETER));
  if (tokens.length > 0) url.search = others.join("&");
  return tokens;
}

/** Takes the token out of the address bar, where the app's scripts could read it. */
function swapLinkForCookie(request: Request, { href }: URL, cookies: string[]): Response {
  const headers = new Headers({ "cache-control": "no-store", "referrer-policy": "no-referrer" });
  for (const cookie of cookies) headers.append("set-cookie", cookie);
  // In a frame, a redirect would still count as the embedding site's request, which the cookie does not admit.
  const framed = request.headers.get("sec-fetch-dest") === "iframe";
  if (framed) headers.set("content-type", "text/html");
  headers.set(framed ? "refresh" : "location", framed ? `0; url=${href}` : href);
  return new Response(framed ? "<!doctype html>" : null, { status: framed ? 200 : 302, headers });
}

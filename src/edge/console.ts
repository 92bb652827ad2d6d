import type { Env } from "../env.ts";
import { PaddockError } from "../protocol/errors.ts";
import { randomId } from "../protocol/ids.ts";

const ASSETS_PATH = "/assets";

const PAGES = new Map([
  ["/", { title: "Paddock", script: "console.js" }],
  ["/docs", { title: "Paddock API reference", script: "reference.js" }],
]);

const ISOLATION = {
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "origin-agent-cluster": "?1",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
};

/** Answers a request for the console, the API reference or one of their files, and no other. None needs a token. */
export function serveConsole(request: Request, { ASSETS }: Env): Response | Promise<Response> | undefined {
  if (request.method !== "GET" && request.method !== "HEAD") return undefined;
  const url = new URL(request.url);
  const page = PAGES.get(url.pathname);
  if (!page && !url.pathname.startsWith(`${ASSETS_PATH}/`)) return undefined;
  if (!ASSETS) {
    const message = "This Worker has no ASSETS binding, and so no console. /openapi.json describes its API.";
    return new PaddockError("not_found", message).toResponse();
  }
  if (page) return pageResponse(page.title, page.script);
  url.pathname = url.pathname.slice(ASSETS_PATH.length);
  return ASSETS.fetch(new Request(url, request)).then(isolated);
}

function isolated(asset: Response): Response {
  return new Response(asset.body, {
    status: asset.status,
    headers: { ...Object.fromEntries(asset.headers), ...ISOLATION },
  });
}

function pageResponse(title: string, script: string): Response {
  // Only for the style sheets that the terminal makes as it runs.
  const nonce = randomId(26);
  const policy = [
    "default-src 'none'",
    "script-src 'self'",
    `style-src 'self' 'nonce-${nonce}'`,
    // The images in a diff.
    "img-src 'self' data:",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    // With no policy allowed either, the browser refuses to make HTML from any string.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
  ];
  const html = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>${title}</title>
<link rel="icon" href="${ASSETS_PATH}/icon.svg">
<link rel="stylesheet" href="${ASSETS_PATH}/styles.css" nonce="${nonce}">
<script type="module" src="${ASSETS_PATH}/${script}"></script>
<body><noscript>This page needs JavaScript. /openapi.json describes the API.</noscript></body>
</html>`;
  return new Response(html, {
    headers: {
      "content-type": "text/html; charset=utf-8",
      "cache-control": "no-store",
      "content-security-policy": policy.join("; "),
      ...ISOLATION,
    },
  });
}

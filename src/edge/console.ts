import type { Env } from "../env.ts";
import { PaddockError } from "../protocol/errors.ts";
import { randomId } from "../protocol/ids.ts";

const ASSETS_PATH = "/assets";

interface Page {
  readonly head: string;
  /** What its content security policy has beyond what all pages' have. */
  readonly policy: readonly string[];
}

const PAGES = new Map<string, Page>([
  [
    "/",
    {
      head: `<title>Paddock</title>
<link rel="stylesheet" href="${ASSETS_PATH}/styles.css">
<script type="module" src="${ASSETS_PATH}/console.js"></script>`,
      // Its one Trusted Types policy only names a worker's script, so the browser refuses to make HTML from any string.
      policy: ["trusted-types colours"],
    },
  ],
  [
    "/docs",
    {
      head: `<title>Paddock API reference</title>
<script type="module" src="${ASSETS_PATH}/reference.js"></script>`,
      // Its one Trusted Types policy turns HTML into plain text. Redoc has a font of icons in its styles.
      policy: ["trusted-types default", "font-src data:"],
    },
  ],
]);

/** They keep a preview, which runs an agent's code on a nearby hostname, away from the console's window and files. */
const ISOLATION_HEADERS = {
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
  if (page) return pageResponse(page);
  url.pathname = url.pathname.slice(ASSETS_PATH.length);
  return ASSETS.fetch(new Request(url, request)).then(withIsolationHeaders);
}

function withIsolationHeaders(asset: Response): Response {
  return new Response(asset.body, {
    status: asset.status,
    headers: { ...Object.fromEntries(asset.headers), ...ISOLATION_HEADERS },
  });
}

function pageResponse(page: Page): Response {
  // Only for the style sheets that the terminal and the API reference make as they run.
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
    "require-trusted-types-for 'script'",
    ...page.policy,
  ];
  const html = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta property="csp-nonce" nonce="${nonce}">
<link rel="icon" href="${ASSETS_PATH}/icon.svg">
${page.head}
<body><noscript>This page needs JavaScript. /openapi.json describes the API.</noscript></body>
</html>`;
  return new Response(html, {
    headers: {
      "content-type": "text/html; charset=utf-8",
      "cache-control": "no-store",
      "content-security-policy": policy.join("; "),
      ...ISOLATION_HEADERS,
    },
  });
}

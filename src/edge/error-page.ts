import { html } from "hono/html";
import type { PaddockError } from "../protocol/errors.ts";

export function wantsPage({ method, headers }: Request): boolean {
  return method === "GET" && !headers.has("upgrade") && (headers.get("accept") ?? "").includes("text/html");
}

/** An error, for a person at a browser. */
export function errorPage(title: string, { message, status }: PaddockError): Response {
  return plainPage(title, html`<p>${message}</p>`, status);
}

/** A page with no script, for a person who is not in the console. */
export function plainPage(title: string, body: ReturnType<typeof html>, status = 200): Response {
  const page = html`<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width">
<title>${title}</title>
<link rel="icon" href="data:,">
<style>
  :root { color-scheme: light dark; font: 1rem/1.5 system-ui, sans-serif }
  body { max-width: 34rem; margin: 20vh auto; padding: 0 1.5rem }
  h1 { font-size: 1.4rem }
</style>
<h1>${title}</h1>
${body}
</html>`;
  const headers = {
    "content-type": "text/html; charset=utf-8",
    "cache-control": "no-store",
    "content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:",
    "referrer-policy": "no-referrer",
  };
  return new Response(String(page), { status, headers });
}

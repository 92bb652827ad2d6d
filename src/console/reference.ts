import { init } from "redoc/bundles/redoc.standalone.js";

declare const trustedTypes: { createPolicy(name: string, rules: object): unknown } | undefined;

// Redoc colours code by making HTML from strings. Only the text of those gets through, so no element comes of one.
if (typeof trustedTypes === "object") {
  trustedTypes.createPolicy("default", { createHTML: (html: string) => html.replaceAll(/<[^>]*>?/g, "") });
}
// Else its search tries to make a worker from a string, which the content security policy reports.
Object.assign(window, { Worker: undefined });

// Redoc's links and methods are too pale to read, and a keyboard cannot scroll its blocks of code.
const overrides = new CSSStyleSheet();
overrides.replaceSync(`
  body { margin: 0; }
  :root { --color-blue-6: var(--color-blue-8) !important; --code-wrap: pre-wrap !important; }
  * { --tag-color: var(--text-color-secondary) !important; }
  pre { white-space: pre-wrap !important; }`);
document.adoptedStyleSheets = [overrides];
init(
  "/openapi.json",
  { disableTelemetry: true, router: "hash", codeSamples: { languages: [{ lang: "curl" }, { lang: "TypeScript" }] } },
  document.body.appendChild(document.createElement("div")),
);

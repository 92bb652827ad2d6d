import { init } from "redoc/bundles/redoc.standalone.js";

declare const trustedTypes: { createPolicy(name: string, rules: object): unknown } | undefined;

// Redoc colours code by making HTML from strings. Only the text of those gets through, so no element comes of one.
if (typeof trustedTypes === "object") {
  trustedTypes.createPolicy("default", { createHTML: (html: string) => html.replaceAll(/<[^>]*>?/g, "") });
}
// Else its search tries to make a worker from a string, which the content security policy reports.
Object.assign(window, { Worker: undefined });

document.body.style.margin = "0";
init(
  "/openapi.json",
  { disableTelemetry: true, router: "hash", codeSamples: { languages: [{ lang: "curl" }, { lang: "TypeScript" }] } },
  document.body.appendChild(document.createElement("div")),
);

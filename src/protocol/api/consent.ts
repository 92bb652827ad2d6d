import * as z from "zod";
import { id } from "../fields.ts";
import { limits } from "../limits/index.ts";
import type { Routes } from "../route.ts";

/** What an MCP client can be given, from the narrowest. No scope has an admin's rights. */
export const SCOPES = ["read", "work"] as const;
export type Scope = (typeof SCOPES)[number];
const scope = z.enum(SCOPES).describe("`read` has the role viewer, and `work` the role member.");

const request = z.string().max(limits.oauthMessageBytes).describe("From the address of the consent page.");

const consentRequest = z
  .object({
    name: z.string().describe("What the client calls itself. Anyone can claim any name."),
    publisher: z.string().optional().describe("The host that serves the client's metadata document, if it has one."),
    destination: z.string().describe("Who gets the access: a host, or the scheme of an app."),
    isLocal: z.boolean().describe("Whether the destination is a program on the person's own computer."),
    scopes: z.array(scope).describe("Those that the person may choose from."),
    refusalUrl: z.string().describe("Where the browser goes if the person refuses."),
  })
  .meta({ id: "ConsentRequest" });
export type ConsentRequest = z.infer<typeof consentRequest>;

const consent = z.object({ redirectUrl: z.string().describe("Where the browser goes next.") });
export type Consent = z.infer<typeof consent>;

/** What the console's consent page calls, when an MCP client connects with OAuth. */
export const consentRoutes = {
  getConsentRequest: {
    method: "GET",
    path: "/v1/consent",
    summary: "Read what an MCP client asks for",
    input: z.strictObject({ request }),
    output: consentRequest,
  },
  giveConsent: {
    method: "POST",
    path: "/v1/consent",
    summary: "Let an MCP client connect. It then shows among the tokens",
    idempotent: true,
    input: z.strictObject({
      request,
      scope,
      sandbox: id.optional().describe("The id or name of the one sandbox that it reaches."),
    }),
    output: consent,
  },
} as const satisfies Routes;

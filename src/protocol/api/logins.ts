import * as z from "zod";
import { limits } from "../limits/index.ts";
import type { Routes } from "../route.ts";
import { egressRule, ruleName } from "./egress.ts";

const text = z.string().trim().min(1).max(limits.oauthParameterChars);
const address = text.refine(
  (url) => /^https?:\/\/[^\s@#/\\]+(\/[^\s#]*)?$/i.test(url) && URL.canParse(url),
  "must be an https URL with no user, password or fragment",
);

/** Where to sign in, and as which client. If none is given, those of the rule's last login apply. */
const loginSettings = z.strictObject({
  resource: address
    .optional()
    .describe("The MCP server or API, which names its OAuth server. By default `/mcp` on the rule's first host."),
  issuer: address.optional().describe("The OAuth server, for an API that does not name one."),
  authorizationEndpoint: address.optional().describe("With `tokenEndpoint`, for a server that publishes no metadata."),
  tokenEndpoint: address.optional(),
  clientId: text.optional().describe("By default Paddock registers itself as a client."),
  clientSecret: text.optional(),
  scope: text.optional().describe("By default what the resource asks for."),
});
export type LoginSettings = z.output<typeof loginSettings>;

const loginStart = loginSettings.extend({
  name: ruleName,
  redirectUri: text
    .regex(/^http:\/\/(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?\/[\w/.-]*$/, "must be an http address on loopback")
    .describe("Where the caller listens for the browser."),
});

const startedLogin = z.object({
  authorizationUrl: z.string().describe("Where to send the browser."),
  login: z.string().describe("To be given back with the browser's answer."),
});
export type StartedLogin = z.infer<typeof startedLogin>;

const LOGIN_PATH = "/v1/egress-rules/{name}/login";

/** The caller only carries the browser's answer. The Worker gets the tokens, and shows them to nobody. */
export const loginRoutes = {
  startLogin: {
    method: "POST",
    path: LOGIN_PATH,
    summary: "Start an OAuth sign-in that gives a rule its credential. Nothing changes until it is finished",
    input: loginStart,
    output: startedLogin,
  },
  finishLogin: {
    method: "POST",
    path: `${LOGIN_PATH}/finish`,
    summary: "Finish that sign-in. A rule that does not exist is made, for the resource's host",
    idempotent: true,
    input: z.strictObject({
      name: ruleName,
      login: z.string().max(limits.oauthMessageBytes),
      callback: z.string().max(limits.oauthMessageBytes).describe("The query with which the browser came back."),
    }),
    output: egressRule,
  },
} as const satisfies Routes;

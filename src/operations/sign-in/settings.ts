import * as z from "zod";
import type { Env } from "../../env.ts";
import { hostOf, isLoopback } from "../../policy/addresses.ts";
import { messageOf, PaddockError } from "../../protocol/errors.ts";
import { validate } from "../../protocol/validate.ts";

const issuer = z
  .url({ protocol: /^https?$/, error: "must be a URL that starts with https://", abort: true })
  .refine((url) => url.startsWith("https:") || isLoopback(hostOf(new URL(url))), "must be https, unless on loopback");
const required = z.string("must be set too").trim();
const groupsClaim = z.string().trim().default("groups");

const oidc = z
  .object({
    PADDOCK_OIDC_ISSUER: issuer,
    PADDOCK_OIDC_CLIENT_ID: required,
    PADDOCK_OIDC_CLIENT_SECRET: z.string().trim().optional(),
    PADDOCK_OIDC_SCOPE: z.string().trim().optional(),
    PADDOCK_GROUPS_CLAIM: groupsClaim,
  })
  .transform((given) => ({
    kind: "oidc" as const,
    issuer: new URL(given.PADDOCK_OIDC_ISSUER),
    clientId: given.PADDOCK_OIDC_CLIENT_ID,
    clientSecret: given.PADDOCK_OIDC_CLIENT_SECRET,
    scope: given.PADDOCK_OIDC_SCOPE,
    groupsClaim: given.PADDOCK_GROUPS_CLAIM,
  }));
export type OidcSettings = z.infer<typeof oidc>;

const access = z
  .object({ PADDOCK_ACCESS_ISSUER: issuer, PADDOCK_ACCESS_AUDIENCE: required, PADDOCK_GROUPS_CLAIM: groupsClaim })
  .transform((given) => ({
    kind: "access" as const,
    issuer: new URL(given.PADDOCK_ACCESS_ISSUER).origin,
    audience: given.PADDOCK_ACCESS_AUDIENCE,
    groupsClaim: given.PADDOCK_GROUPS_CLAIM,
  }));
export type AccessSettings = z.infer<typeof access>;

/** The deployment's identity provider, if it has one. */
export function providerOf(env: Env): OidcSettings | AccessSettings | undefined {
  const given = Object.fromEntries(Object.entries(env).filter(([, value]) => value !== ""));
  const [hasOidc, hasAccess] = [given.PADDOCK_OIDC_ISSUER, given.PADDOCK_ACCESS_ISSUER];
  if (hasOidc && hasAccess) throw misconfigured("Set PADDOCK_OIDC_ISSUER or PADDOCK_ACCESS_ISSUER, and not both.");
  if (!hasOidc && !hasAccess) return undefined;
  try {
    return hasOidc ? validate(oidc, given) : validate(access, given);
  } catch (error) {
    throw misconfigured(messageOf(error));
  }
}

function misconfigured(cause: string): PaddockError {
  return new PaddockError("unsupported", `This deployment's sign-in is not set up correctly. ${cause}`);
}

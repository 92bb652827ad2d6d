import { createRemoteJWKSet, customFetch, jwtVerify } from "jose";
import type { Identity } from "../../registry/people.ts";
import { fetchFromProvider, identityIn } from "./provider.ts";
import type { AccessSettings } from "./settings.ts";

/** Who Cloudflare Access has let through. The header alone proves nothing, as a request can also go round Access. */
export async function identityFromAccess(settings: AccessSettings, headers: Headers): Promise<Identity> {
  const { issuer, audience, groupsClaim } = settings;
  const assertion = headers.get("cf-access-jwt-assertion");
  if (!assertion) throw new Error("this request did not come through Cloudflare Access");
  const keys = createRemoteJWKSet(new URL("/cdn-cgi/access/certs", issuer), { [customFetch]: fetchFromProvider });
  const options = { issuer, audience, algorithms: ["RS256"], requiredClaims: ["exp", "email"] };
  const { payload } = await jwtVerify<{ custom?: Record<string, unknown> }>(assertion, keys, options);
  // Access names only an address that it takes as proven. What it passes on of the provider's claims is in `custom`.
  const claims: Record<string, unknown> = { ...payload.custom, ...payload };
  if (String(claims.email_verified ?? true) !== "true") throw new Error("its address is not verified");
  return identityIn({ email: claims.email, name: claims.name, groups: claims[groupsClaim] });
}

import * as z from "zod";
import { emailAddress } from "../../protocol/api/people.ts";
import { messageOf, PaddockError } from "../../protocol/errors.ts";
import { name } from "../../protocol/fields.ts";
import { limits } from "../../protocol/limits/index.ts";
import { validate } from "../../protocol/validate.ts";
import type { Identity } from "../../registry/people.ts";

const groupList = z.array(z.string().max(1024)).max(limits.groupsPerPerson);

const claims = z.object({
  email: emailAddress,
  // It is only shown, so one that cannot be is no reason to keep anyone out.
  name: name.optional().catch(undefined),
  // Some providers give a single group as text.
  groups: z.preprocess((groups) => [groups ?? []].flat(), groupList),
});

export function identityIn(given: Record<keyof z.input<typeof claims>, unknown>): Identity {
  const { email, ...rest } = validate(claims, given);
  return { address: email, ...rest };
}

/** For the libraries' own requests, so that a provider that is down is not taken for a bad identity. */
export async function fetchFromProvider(url: string, init: object): Promise<Response> {
  const failure = (cause: string): PaddockError =>
    new PaddockError("upstream_failed", `The identity provider at ${new URL(url).origin} ${cause}. Try again later.`);
  const signal = AbortSignal.timeout(limits.identityProviderMs);
  const response = await fetch(url, { ...init, signal }).catch((error: unknown) => {
    throw failure(`did not answer (${messageOf(error)})`);
  });
  if (response.status >= 500) throw failure(`answered ${response.status}`);
  return response;
}

/** Whatever else goes wrong while an identity is checked, nobody gets in. */
export function refuseIdentity(error: unknown): never {
  if (PaddockError.from(error)?.code === "upstream_failed") throw error;
  const oauthError = z.object({ error: z.string().regex(/^\w{1,64}$/) }).safeParse(error).data?.error;
  const cause = oauthError ? `the provider says ${oauthError}` : messageOf(error);
  throw new PaddockError("unauthorized", `The identity was not accepted: ${cause}.`, { cause: error });
}

import type { Env } from "../../env.ts";
import type { CreatedToken } from "../../protocol/api/owners.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { isoTime } from "../../protocol/fields.ts";
import { sha256Hex } from "../../protocol/ids.ts";
import { limits } from "../../protocol/limits/index.ts";
import { CALLBACK_PATH, CODE_PARAMETER, type SignInFinish, type SignInStart } from "../../protocol/sign-in.ts";
import { isOwner } from "../../registry/owners.ts";
import type { Identity } from "../../registry/people.ts";
import { registryOf } from "../../registry/registry.ts";
import { record } from "../../trail/recorder.ts";
import { Passes } from "../passes.ts";
import { issueToken } from "../token-creation.ts";
import { identityFromAccess } from "./access.ts";
import { newProofs, OidcProvider, type Proofs } from "./oidc.ts";
import { refuseIdentity } from "./provider.ts";
import { providerOf } from "./settings.ts";

// Nothing is stored until someone who belongs has proved who they are: each step hands the next what it needs, sealed.

const LAPSED = "This sign-in is unknown or has taken too long. Start it again.";
const states = new Passes<SignInStart & Proofs>("sign-in state", limits.signingInMs, LAPSED);
const codes = new Passes<SignInStart & { person: string }>("sign-in code", limits.signInCodeMs, LAPSED);

/** Returns where the browser goes next. */
export async function startSignIn(env: Env, request: Request, start: SignInStart): Promise<string> {
  const settings = providerOf(env);
  if (!settings) throw new PaddockError("unsupported", "This deployment has no identity provider. Use a token.");
  if (settings.kind === "access") {
    return wayBack(env, start, await identityFromAccess(settings, request.headers).catch(refuseIdentity));
  }
  const provider = await OidcProvider.discover(settings, new URL(CALLBACK_PATH, request.url).href);
  const proofs = newProofs();
  return provider.authorizationUrl(await states.issue(env, { ...start, ...proofs }), proofs);
}

/** Takes an OpenID provider's answer, and returns where the browser goes next. */
export async function continueSignIn(env: Env, url: URL): Promise<string> {
  const { nonce, codeVerifier, ...start } = await states.open(env, url.searchParams.get("state") ?? "");
  const settings = providerOf(env);
  if (settings?.kind !== "oidc") throw new PaddockError("unauthorized", LAPSED);
  const provider = await OidcProvider.discover(settings, new URL(CALLBACK_PATH, url).href);
  return wayBack(env, start, await provider.identify(url, { nonce, codeVerifier }).catch(refuseIdentity));
}

/** One who does not belong goes back too, so that the program which waits for them can say so. */
async function wayBack(env: Env, start: SignInStart, identity: Identity): Promise<string> {
  if (await isOwner(env, start.owner)) await registryOf(env, start.owner).people.noteSignIn(identity);
  const code = `${CODE_PARAMETER}=${await codes.issue(env, { ...start, person: identity.address })}`;
  return start.port ? `http://127.0.0.1:${start.port}/?${code}` : `/#${code}`;
}

export async function finishSignIn(env: Env, { code, verifier, name }: SignInFinish): Promise<CreatedToken> {
  const { owner, challenge, person } = await codes.open(env, code);
  if (challenge !== (await sha256Hex(verifier))) {
    throw new PaddockError("unauthorized", "This sign-in was started somewhere else. Start it again here.");
  }
  const message = `${person} does not belong to the owner "${owner}". Check that name, or ask its admin to add you.`;
  if (!(await isOwner(env, owner))) throw new PaddockError("forbidden", message);

  const entry = { via: "http", operation: "signIn", summary: `Sign in: ${name}` } as const;
  const role = await registryOf(env, owner).people.roleOf(person);
  if (!role) {
    record(env, owner, { ...entry, actor: { person }, outcome: "refused", code: "forbidden" });
    throw new PaddockError("forbidden", message);
  }
  const expiresAt = isoTime(Date.now() + limits.signInMs);
  const token = await issueToken(env, { name, owner, person, role, signIn: true, expiresAt });
  record(env, owner, { ...entry, actor: { person, token: token.id, tokenName: name }, outcome: "done" });
  return token;
}

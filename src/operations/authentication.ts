import { Buffer } from "node:buffer";
import type { Env } from "../env.ts";
import type { Actor } from "../protocol/actor.ts";
import { DEFAULT_OWNER } from "../protocol/api/owners.ts";
import { PaddockError } from "../protocol/errors.ts";
import { randomId, sha256Hex } from "../protocol/ids.ts";
import { isOwner } from "../registry/owners.ts";
import { registryOf } from "../registry/registry.ts";
import { record } from "../trail/recorder.ts";
import { actingOwner, actorOf, type Principal } from "./authority.ts";
import { isAccessToken, openAccessToken } from "./mcp-oauth/access-tokens.ts";
import { same, sign, verify } from "./signatures.ts";
import { isTicket, redeemTicket } from "./tickets.ts";

// A token names its owner, so that checking it needs no global object. It is also signed, so that
// a stranger who makes up owners brings no object into being.
const TOKEN = /^pdk1\.([\w-]+)\.[a-z0-9]+\.([\w-]+)$/;
const UNKNOWN = "This token is unknown, revoked or expired.";

export async function mintToken(env: Env, owner: string): Promise<string> {
  const unsigned = `pdk1.${Buffer.from(owner).toString("base64url")}.${randomId(40)}`;
  return `${unsigned}.${await sign(env, "tokens", unsigned)}`;
}

/** `address` is the URL at which the token was presented. */
export async function authenticate(env: Env, token: string | undefined, address: string): Promise<Principal> {
  if (!env.PADDOCK_ADMIN_TOKEN) {
    throw new PaddockError(
      "unauthorized",
      "This deployment lets nobody in until its secret PADDOCK_ADMIN_TOKEN is set.",
    );
  }
  if (!token) throw new PaddockError("unauthorized", "Send a token, as `Authorization: Bearer <token>`.");

  const hash = await sha256Hex(token);
  if (same(hash, await sha256Hex(env.PADDOCK_ADMIN_TOKEN))) return { owner: DEFAULT_OWNER, admin: true, role: "admin" };

  if (isTicket(token)) return redeemTicket(env, token);
  if (isAccessToken(token)) {
    const { owner, tokenHash } = await openAccessToken(env, token, address);
    return holderOf(env, owner, tokenHash);
  }

  const [, encodedOwner, signature] = TOKEN.exec(token) ?? [];
  if (!encodedOwner || !signature) throw new PaddockError("unauthorized", UNKNOWN);
  if (!(await verify(env, "tokens", token.slice(0, -signature.length - 1), signature))) {
    const advice = "It is mistyped, is for another deployment, or PADDOCK_SECRET_KEY was replaced without a rotation.";
    throw new PaddockError("unauthorized", `This token does not have this deployment's signature. ${advice}`);
  }
  return holderOf(env, Buffer.from(encodedOwner, "base64url").toString(), hash);
}

async function holderOf(env: Env, owner: string, hash: string): Promise<Principal> {
  const found = await registryOf(env, owner).tokens.use(hash);
  if (found) {
    const { id, name, signIn, expiresAt, role, person, personName, sandbox } = found;
    const inUse = { id, name, signIn, expiresAt, checkedAt: Date.now() };
    return { owner, admin: false, role, person, personName, sandbox, token: inUse };
  }
  // A deleted owner has no trail, and must not get a new one.
  if (await isOwner(env, owner)) recordRefusal(env, owner, {}, "Use a token that was revoked or has expired");
  throw new PaddockError("unauthorized", UNKNOWN);
}

/** The same caller, for the owner that its request names. */
export function actingFor(env: Env, principal: Principal, named: string | undefined): Principal {
  try {
    return { ...principal, owner: actingOwner(principal, named) };
  } catch (error) {
    recordRefusal(env, principal.owner, actorOf(principal), `Act for the owner ${named}`, "forbidden");
    throw error;
  }
}

function recordRefusal(env: Env, owner: string, actor: Actor, summary: string, code = "unauthorized"): void {
  record(env, owner, { actor, via: "http", operation: "authenticate", summary, outcome: "refused", code });
}

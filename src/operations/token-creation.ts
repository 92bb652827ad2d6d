import { Buffer } from "node:buffer";
import type { Env } from "../env.ts";
import type { CreatedToken, Token, TokenCreation } from "../protocol/api/owners.ts";
import { PaddockError } from "../protocol/errors.ts";
import { isoTime } from "../protocol/fields.ts";
import { randomId, sha256Hex } from "../protocol/ids.ts";
import { hasRole, type Role } from "../protocol/roles.ts";
import { registryOf } from "../registry/registry.ts";
import type { Maker } from "../registry/tokens.ts";
import { mintToken } from "./authentication.ts";
import { actingOwner, type Principal } from "./authority.ts";
import type { Context } from "./operation.ts";

/** `client` is given for the token behind an MCP client that connects with OAuth. */
export async function createToken(
  { env, principal }: Context,
  creation: TokenCreation,
  client?: string,
): Promise<CreatedToken> {
  const { name, person = principal.person, expiresInMs } = creation;
  const owner = actingOwner(principal, creation.owner);
  const registry = registryOf(env, owner);

  const isForAnother = person !== undefined && person !== principal.person;
  if (isForAnother && principal.role !== "admin") {
    throw new PaddockError("forbidden", "person: only an admin may make a token for someone else.");
  }
  const usual = isForAnother ? ((await registry.people.roleOf(person)) ?? "member") : principal.role;
  const role = chosenRole(creation, usual);
  if (!hasRole(principal.role, role)) {
    throw new PaddockError("forbidden", `role: you have the role ${principal.role}, and cannot make a stronger token.`);
  }

  const sandbox = creation.sandbox && (await registry.sandboxes.find(creation.sandbox))?.id;
  if (creation.sandbox && !sandbox) {
    throw new PaddockError("not_found", `${owner} has no sandbox ${JSON.stringify(creation.sandbox)}.`);
  }
  const maker = principal.token && { ...principal.token, person: principal.person };
  const ends = [expiresInMs && isoTime(Date.now() + expiresInMs), latestEndOfTokenBy(principal)];
  const expiresAt = ends.filter((end) => typeof end === "string").sort()[0];
  await registry.status.beforeChange();
  return issueToken(env, { name, owner, person, role, sandbox, client, expiresAt }, maker);
}

/** A token never outlives the token that made it. What a person makes while signed in belongs to the person. */
export function latestEndOfTokenBy({ token }: Principal): string | undefined {
  return token?.signIn ? undefined : token?.expiresAt;
}

function chosenRole({ role, readOnly, sandbox }: TokenCreation, usual: Role): Role {
  if (readOnly && role && role !== "viewer") {
    throw new PaddockError("invalid_argument", `role: a token that is readOnly is a viewer, and cannot be a ${role}.`);
  }
  if (sandbox && role === "admin") {
    throw new PaddockError("invalid_argument", "role: a token for one sandbox is a member or a viewer.");
  }
  if (readOnly) return "viewer";
  return role ?? (sandbox && usual === "admin" ? "member" : usual);
}

export async function issueToken(
  env: Env,
  fields: Omit<Token, "id" | "readOnly" | "createdAt">,
  maker?: Maker,
): Promise<CreatedToken> {
  // The id names the owner too, so that the admin can revoke by it alone.
  const id = `${randomId()}-${Buffer.from(fields.owner).toString("base64url")}`;
  const token = { id, ...fields, readOnly: fields.role === "viewer", createdAt: isoTime(Date.now()) };
  const value = await mintToken(env, fields.owner);
  await registryOf(env, fields.owner).people.addToken({ token, hash: await sha256Hex(value), maker });
  return { ...token, token: value };
}

export function ownerOfToken(id: string): string {
  return Buffer.from(/-(.+)/.exec(id)?.[1] ?? "", "base64url").toString();
}

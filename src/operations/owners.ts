import { Buffer } from "node:buffer";
import type { ownerRoutes } from "../protocol/api/owners.ts";
import { PaddockError } from "../protocol/errors.ts";
import { isoTime } from "../protocol/fields.ts";
import { randomId, sha256Hex } from "../protocol/ids.ts";
import { registryOf } from "../registry/registry.ts";
import { mintToken } from "./authentication.ts";
import { actingOwner, authorize } from "./authority.ts";
import type { Operations } from "./operation.ts";
import { withFields } from "./trail-lines.ts";

function ownerInTokenId(id: string): string {
  return Buffer.from(/-(.+)/.exec(id)?.[1] ?? "", "base64url").toString();
}

export const ownerOperations: Operations<typeof ownerRoutes> = {
  whoAmI: {
    scope: "sandbox",
    role: "viewer",
    handle: async ({ principal: { owner, admin, role, person, sandbox }, registry }) => ({
      owner,
      admin,
      role,
      person,
      readOnly: role === "viewer",
      sandbox,
      quota: await registry.sandboxes.quota(),
      location: await registry.sandboxes.location(),
    }),
  },

  createToken: {
    scope: "owner",
    role: "member",
    trail: ({ owner, ...asked }, made) => {
      const { name, person, role, sandbox } = made ?? asked;
      return { owner, summary: withFields(`Create token ${made?.id ?? ""}`, { name, person, role, sandbox }) };
    },
    async handle({ env, principal }, input) {
      const owner = actingOwner(principal, input.owner);
      const registry = registryOf(env, owner);
      const sandbox = input.sandbox && (await registry.sandboxes.find(input.sandbox))?.id;
      if (input.sandbox && !sandbox) {
        throw new PaddockError("not_found", `${owner} has no sandbox ${JSON.stringify(input.sandbox)}.`);
      }
      const now = Date.now();
      // A token never outlives the one that made it.
      const ends = [input.expiresInMs && isoTime(now + input.expiresInMs), principal.token?.expiresAt];
      const expiresAt = ends.filter((end) => typeof end === "string").sort()[0];
      // The id names the owner too, so that the admin can revoke by it alone.
      const id = `${randomId()}-${Buffer.from(owner).toString("base64url")}`;
      const { name, person = principal.person, role = input.readOnly ? "viewer" : principal.role } = input;
      authorize(principal, { scope: "owner", role: person === principal.person ? role : "admin" });
      const record = {
        id,
        name,
        owner,
        person,
        role,
        sandbox,
        readOnly: role === "viewer",
        createdAt: isoTime(now),
        expiresAt,
      };
      const token = await mintToken(env, owner);
      await registry.tokens.add(record, await sha256Hex(token), principal.token?.id);
      return { ...record, token };
    },
  },

  listTokens: {
    scope: "owner",
    role: "viewer",
    handle: ({ env, principal }, { owner, ...paging }) =>
      registryOf(env, actingOwner(principal, owner)).tokens.list(paging),
  },

  revokeToken: {
    scope: "owner",
    role: "member",
    trail: ({ id }) => ({ owner: ownerInTokenId(id), summary: `Revoke token ${id}` }),
    handle({ env, principal }, { id }) {
      return registryOf(env, (principal.admin && ownerInTokenId(id)) || principal.owner).tokens.revoke(id);
    },
  },

  setLocation: {
    scope: "owner",
    role: "admin",
    trail: ({ location }) => `Set the location to ${location ?? "any"}`,
    async handle({ registry }, { location }) {
      await registry.sandboxes.setLocation(location);
      return { location };
    },
  },

  setQuota: {
    scope: "deployment",
    role: "admin",
    trail: ({ owner, ...quota }) => ({ owner, summary: withFields("Set the quota", quota) }),
    handle: ({ env }, { owner, ...quota }) => registryOf(env, owner).sandboxes.setQuota(quota),
  },
};

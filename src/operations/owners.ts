import type { Env } from "../env.ts";
import { allOf, unlessMissing } from "../objects/calls.ts";
import type { Owner, ownerRoutes, Quota } from "../protocol/api/owners.ts";
import { PaddockError } from "../protocol/errors.ts";
import { pageOfOwners } from "../registry/owners.ts";
import { registryOf } from "../registry/registry.ts";
import { taskOf } from "../tasks/task.ts";
import { usageOf } from "../usage/usage.ts";
import { actingOwner } from "./authority.ts";
import type { Operations } from "./operation.ts";
import { createToken, ownerOfToken } from "./token-creation.ts";
import { withFields } from "./trail-lines.ts";

export const ownerOperations: Operations<typeof ownerRoutes> = {
  whoAmI: {
    scope: "sandbox",
    role: "viewer",
    handle: async ({ principal: { owner, admin, role, person, sandbox, token }, env, registry }) => ({
      owner,
      admin,
      role,
      person,
      signIn: token?.signIn === true,
      readOnly: role === "viewer",
      sandbox,
      quota: await quotaOf(env, owner),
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
    handle: createToken,
  },

  listTokens: {
    scope: "owner",
    role: "viewer",
    handle({ env, principal }, { owner, ...paging }) {
      const person = principal.role === "admin" ? undefined : principal.person;
      return registryOf(env, actingOwner(principal, owner)).tokens.list(paging, person);
    },
  },

  revokeToken: {
    scope: "owner",
    role: "member",
    trail: ({ id }) => ({ owner: ownerOfToken(id), summary: `Revoke token ${id}` }),
    async handle({ env, principal }, { id }) {
      const { tokens } = registryOf(env, (principal.admin && ownerOfToken(id)) || principal.owner);
      if (principal.role !== "admin" && !(await tokens.belongsTo(id, principal.person, principal.token?.id))) {
        throw new PaddockError("forbidden", "This is not one of your tokens. Only an admin may revoke another's.");
      }
      await tokens.revoke(id);
    },
  },

  signOut: {
    scope: "owner",
    role: "viewer",
    trail: () => "Sign out",
    handle({ principal: { token }, registry }) {
      if (!token?.signIn) throw new PaddockError("forbidden", "This token is not from a sign-in. Revoke it to end it.");
      return registry.tokens.revoke(token.id);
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

  listOwners: {
    scope: "deployment",
    role: "admin",
    async handle({ env }, paging) {
      const page = await pageOfOwners(env, paging);
      return { ...page, items: await Promise.all(page.items.map((name) => describeOwner(env, name))) };
    },
  },

  setQuota: {
    scope: "deployment",
    role: "admin",
    trail: ({ owner, ...quota }) => ({ owner, summary: withFields("Set the quota", quota) }),
    async handle({ env }, { owner, monthlyUsd, ...quota }) {
      const { status, sandboxes } = registryOf(env, owner);
      await status.beforeChange();
      await sandboxes.setQuota(quota);
      if (monthlyUsd !== undefined) await setMonthlyUsd(env, owner, monthlyUsd);
      return quotaOf(env, owner);
    },
  },
};

async function quotaOf(env: Env, owner: string): Promise<Quota> {
  const [counts, money] = await Promise.all([
    registryOf(env, owner).sandboxes.quota(),
    usageOf(env, owner).account.quota(),
  ]);
  return { ...counts, ...money };
}

async function setMonthlyUsd(env: Env, owner: string, monthlyUsd: number | null): Promise<void> {
  await usageOf(env, owner).account.setMonthlyUsd(monthlyUsd);
  const tasks = await registryOf(env, owner).tasks.unsettledIds();
  await allOf(tasks.map((id) => unlessMissing(taskOf(env, id).control.quotaChanged())));
}

async function describeOwner(env: Env, name: string): Promise<Owner> {
  const { sandboxes } = registryOf(env, name);
  const [quota, room] = await Promise.all([quotaOf(env, name), sandboxes.room()]);
  return { name, quota, used: { sandboxes: quota.sandboxes - room.sandboxes, running: quota.running - room.running } };
}

import { logError } from "../objects/log.ts";
import { whileRenewing } from "../objects/renewal.ts";
import { changedEgress } from "../policy/defaults.ts";
import type { eventRoutes } from "../protocol/api/events.ts";
import type {
  lifecycleRoutes,
  SandboxCreation,
  SandboxDetails,
  Settings,
  sandboxCollectionRoutes,
} from "../protocol/api/sandboxes.ts";
import { messageOf, PaddockError } from "../protocol/errors.ts";
import { WORKSPACE } from "../protocol/fields.ts";
import { randomId } from "../protocol/ids.ts";
import { limits } from "../protocol/limits/index.ts";
import { allOwners } from "../registry/owners.ts";
import { registryOf } from "../registry/registry.ts";
import { CREATION_LEASE_MS } from "../sandbox/creation-lease.ts";
import { newSandboxOf, type RemoteSandbox, sandboxOf } from "../sandbox/sandbox.ts";
import { actorOf } from "./authority.ts";
import { checkEgressSettings } from "./egress.ts";
import { findSandbox } from "./find-sandbox.ts";
import { hideSandboxValues } from "./hidden-values.ts";
import { sessionId } from "./id-or-name.ts";
import type { Context, Operations, SandboxOperations } from "./operation.ts";
import { withFields } from "./trail-lines.ts";
import { requireWithinLimits, withDefaults } from "./under-policy.ts";

export const DEFAULT_SETTINGS: Settings = {
  image: "default",
  instance: "standard-1",
  cwd: WORKSPACE,
  env: {},
  labels: {},
  idleTimeoutMs: limits.defaultIdleTimeoutMs,
  egress: {},
  budget: { tokens: limits.defaultBudgetTokens },
};

const DENIALS_NAMED = 10;

async function createSandbox(context: Context, creation: SandboxCreation): Promise<SandboxDetails> {
  const { env, principal, registry } = context;
  const { name, lifetimeMs, repo, from, defaultsOf, ...asked } = creation;
  if (repo && from) {
    throw new PaddockError(
      "invalid_argument",
      "Give repo or from, not both: a fork has its parent's checkouts already.",
    );
  }
  const ownerLimits = await requireWithinLimits(context, asked);
  // A fork has its parent's settings, and a task has filled in its own.
  const chosen = from || principal.task ? asked : await withDefaults(context, asked, repo?.url ?? defaultsOf);
  const inherited = { ...DEFAULT_SETTINGS, ...(from && (await registry.checkpoints.settings(from))) };
  const egress = chosen.egress ? changedEgress(inherited.egress, chosen.egress) : inherited.egress;
  const settings = { ...inherited, ...chosen, egress };
  await checkEgressSettings(context, settings);

  // A call that died may still hold the name, and this one may be its retry.
  if (name !== undefined) await findSandbox(registry, name);

  const id = randomId();
  const sandbox = newSandboxOf(env, id, await registry.sandboxes.location());
  const createdAt = Date.now();
  const expiresAt = lifetimeMs && createdAt + lifetimeMs;
  await sandbox.existence.create({
    id,
    owner: principal.owner,
    name: name ?? id,
    createdAt,
    createdBy: actorOf(principal),
    expiresAt,
    from,
    settings,
    limits: ownerLimits,
  });
  const provision = async (): Promise<SandboxDetails> => {
    if (chosen.image !== undefined) await sandbox.machine.checkImage(chosen.image);
    if (from) await sandbox.checkpoints.inherit(from);
    await registry.sandboxes.add(await sandbox.profile.summary());
    if (repo) await sandbox.repository.provision(repo);
    else await (from ? sandbox.environment.settle() : sandbox.environment.provision());
    const details = await sandbox.profile.wake();
    // Other calls for this name have waited until now, so none has seen it half made.
    await registry.sandboxes.markReady(id);
    return details;
  };
  try {
    return await whileRenewing(CREATION_LEASE_MS, () => sandbox.creation.renew(), provision);
  } catch (error) {
    throw await withDeniedHosts(error, sandbox).finally(() =>
      sandbox.existence
        .destroy(actorOf(principal))
        .catch((cause: unknown) => logError("undoing a creation failed", cause, { sandbox: id })),
    );
  }
}

/** The audit log goes with a sandbox that could not be set up, and may hold the cause. */
async function withDeniedHosts(error: unknown, sandbox: RemoteSandbox): Promise<unknown> {
  if (!(error instanceof PaddockError) || error.code !== "setup_failed") return error;
  const { items } = await sandbox.egress.audit({ decision: "denied", order: "oldest", limit: DENIALS_NAMED });
  if (items.length === 0) return error;
  const hosts = [...new Set(items.map(({ host }) => host))].join(", ");
  return new PaddockError(
    error.code,
    `${error.message}\n\nIt was denied ${hosts}. Allow what it needs in egress.allow.`,
  );
}

export const sandboxCollectionOperations: Operations<typeof sandboxCollectionRoutes> = {
  createSandbox: {
    scope: "owner",
    role: "member",
    trail: (creation, sandbox) => ({ sandbox, summary: withFields("Create a sandbox", creation) }),
    handle: createSandbox,
  },
  listSandboxes: {
    scope: "owner",
    role: "viewer",
    handle: ({ principal, registry }, filter) =>
      registry.sandboxes.list(filter, filter.mine ? actorOf(principal) : undefined),
  },
  sleepAll: {
    scope: "deployment",
    role: "admin",
    trail: () => "Put every owner's sandboxes to sleep",
    async handle({ env }) {
      const slept: string[] = [];
      const failed: { sandbox: string; message: string }[] = [];
      for await (const owner of allOwners(env)) {
        const sleep = (sandbox: string): Promise<unknown> =>
          sandboxOf(env, sandbox)
            .machine.sleep()
            .then(
              () => slept.push(sandbox),
              (error: unknown) => failed.push({ sandbox, message: messageOf(error) }),
            );
        await Promise.all((await registryOf(env, owner).sandboxes.awakeIds()).map(sleep));
      }
      return { slept, failed };
    },
  },
};

export const lifecycleOperations: SandboxOperations<typeof lifecycleRoutes & typeof eventRoutes> = {
  get: {
    scope: "sandbox",
    role: "viewer",
    handle: ({ sandbox }) => sandbox.profile.details(),
    forReadOnly: hideSandboxValues,
  },
  update: {
    // Not for a token of this sandbox alone, which could else give itself more hosts or a larger budget.
    scope: "owner",
    role: "member",
    trail: (changes, sandbox) => ({ sandbox, summary: withFields("Change the sandbox", changes) }),
    async handle(context, changes) {
      const { profile } = context.sandbox;
      await requireWithinLimits(context, changes);
      if (!changes.egress && !changes.env) return profile.update(changes);
      const now = await profile.details();
      const whole = { ...changes, ...(changes.egress && { egress: changedEgress(now.egress, changes.egress) }) };
      await checkEgressSettings(context, { ...now, ...whole });
      return profile.update(whole);
    },
  },
  delete: {
    scope: "owner",
    role: "member",
    trail: () => "Delete the sandbox",
    duringCreation: true,
    handle: ({ principal, sandbox }) => sandbox.existence.destroy(actorOf(principal)),
  },
  sleep: {
    scope: "sandbox",
    role: "member",
    trail: () => "Put the sandbox to sleep",
    handle: ({ sandbox }) => sandbox.profile.sleep(),
  },
  wake: {
    scope: "sandbox",
    role: "member",
    trail: ({ from }) => withFields("Wake the sandbox", { from }),
    async handle({ sandbox }, { from }) {
      if (from) await sandbox.machine.restoreFromBackup();
      await sandbox.environment.settle();
      return sandbox.profile.wake();
    },
  },
  events: {
    scope: "sandbox",
    role: "viewer",
    async handle(context, { session, ...query }) {
      return context.sandbox.events.read({ ...query, session: session && (await sessionId(context, session)) });
    },
  },
};

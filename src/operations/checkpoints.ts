import type { checkpointRoutes, ownerCheckpointRoutes } from "../protocol/api/checkpoints.ts";
import { PaddockError } from "../protocol/errors.ts";
import { SAVES_PREFIX, snapshotOfMarker } from "../protocol/save.ts";
import type { Operations, SandboxOperations } from "./operation.ts";

export const ownerCheckpointOperations: Operations<typeof ownerCheckpointRoutes> = {
  listAllCheckpoints: {
    scope: "owner",
    role: "viewer",
    handle: ({ registry }, paging) => registry.checkpoints.list(paging),
  },
  getCheckpoint: { scope: "owner", role: "viewer", handle: ({ registry }, { id }) => registry.checkpoints.get(id) },
  deleteCheckpoint: {
    scope: "owner",
    role: "member",
    trail: ({ id }) => `Delete checkpoint ${id}`,
    handle: ({ registry }, { id }) => registry.checkpoints.remove(id),
  },
  listSnapshots: {
    scope: "deployment",
    role: "admin",
    async handle({ env }, { cursor, limit }) {
      const { objects, truncated } = await env.BACKUPS.list({
        prefix: SAVES_PREFIX,
        startAfter: cursor?.slice(0, 256),
        limit,
      });
      const items = objects.flatMap(({ key }) => snapshotOfMarker(key) ?? []);
      return { items, cursor: truncated ? objects.at(-1)?.key : undefined };
    },
  },
};

export const checkpointOperations: SandboxOperations<typeof checkpointRoutes> = {
  createCheckpoint: {
    scope: "sandbox",
    role: "member",
    trail: ({ name }, made) => `Create checkpoint ${made?.id ?? name ?? ""}`,
    async handle({ principal, registry, sandbox }, creation) {
      // Asked first, so that a refusal costs no save.
      await registry.checkpoints.requireRoom(principal.sandbox);
      return sandbox.checkpoints.create(creation, principal.sandbox);
    },
  },
  listCheckpoints: {
    scope: "sandbox",
    role: "viewer",
    handle: ({ registry, sandboxId }, paging) => registry.checkpoints.list(paging, sandboxId),
  },
  rollBack: {
    scope: "sandbox",
    role: "member",
    trail: ({ checkpoint }) => `Roll back to checkpoint ${checkpoint}`,
    async handle({ principal, registry, sandbox }, { checkpoint }) {
      // Another sandbox's checkpoint would show its files to a token that is for this one alone.
      if (principal.sandbox && (await registry.checkpoints.get(checkpoint)).sandbox !== principal.sandbox) {
        throw new PaddockError("not_found", `There is no checkpoint ${JSON.stringify(checkpoint)}.`);
      }
      return sandbox.checkpoints.rollBack(checkpoint);
    },
  },
};

import * as z from "zod";
import { id, labels, name, nothing, page, paging, timestamp } from "../fields.ts";
import type { Routes } from "../route.ts";
import { egressSettings } from "./egress.ts";
import { rollback } from "./sandboxes.ts";

const checkpoint = z
  .object({
    id,
    sandbox: id.describe("The sandbox that it was taken from, which may be gone."),
    name: name.optional(),
    metadata: labels,
    egress: egressSettings.egress
      .optional()
      .describe("What its sandbox could reach then, and so what a fork will reach."),
    createdAt: timestamp,
    savedAt: timestamp.optional().describe("It holds all that was written before this moment."),
    lastRollback: rollback
      .optional()
      .describe("The last time that its sandbox's files went back, as after a crash. It lacks what was lost then."),
    sizeBytes: z.int().describe("Of its backups, compressed."),
  })
  .meta({ id: "Checkpoint" });
export type Checkpoint = z.infer<typeof checkpoint>;

const creation = z.strictObject({ name: name.optional(), metadata: labels.default({}) });
export type CheckpointCreation = z.output<typeof creation>;

export const ownerCheckpointRoutes = {
  listAllCheckpoints: {
    method: "GET",
    path: "/v1/checkpoints",
    summary: "List the owner's checkpoints, newest first",
    input: z.strictObject(paging),
    output: page(checkpoint),
  },
  getCheckpoint: {
    method: "GET",
    path: "/v1/checkpoints/{id}",
    summary: "Read a checkpoint",
    input: z.strictObject({ id }),
    output: checkpoint,
  },
  deleteCheckpoint: {
    method: "DELETE",
    path: "/v1/checkpoints/{id}",
    summary: "Delete a checkpoint. Sandboxes made from it are not affected",
    input: z.strictObject({ id }),
    output: nothing,
  },
  listSnapshots: {
    method: "GET",
    path: "/v1/snapshots",
    summary: "List the platform snapshots that any owner still needs, so that the others can be removed",
    input: z.strictObject(paging),
    output: page(z.string()),
  },
} as const satisfies Routes;

export const checkpointRoutes = {
  createCheckpoint: {
    method: "POST",
    path: "/checkpoints",
    summary: "Keep the sandbox as it is now",
    status: 201,
    idempotent: true,
    input: creation,
    output: checkpoint,
  },
  listCheckpoints: {
    method: "GET",
    path: "/checkpoints",
    summary: "List the checkpoints taken from this sandbox, newest first",
    input: z.strictObject(paging),
    output: page(checkpoint),
  },
  rollBack: {
    method: "POST",
    path: "/rollback",
    summary: "Put the workspace back to a checkpoint, ending whatever runs",
    idempotent: true,
    input: z.strictObject({ checkpoint: id.describe("Its id, or the name of one of this sandbox's.") }),
    output: rollback,
  },
} as const satisfies Routes;

import * as z from "zod";
import { name, timestamp } from "../fields.ts";
import type { Routes } from "../route.ts";

const owner = name.describe("The caller's own, unless the admin token names another.");

const deletion = z
  .object({
    owner: name,
    deleting: z.boolean().describe("False before a deletion has begun, and once it has ended."),
    startedAt: timestamp.optional(),
    step: z.string().optional().describe("What it is deleting now, such as `sandboxes`."),
    problem: z.string().optional().describe("Why its last attempt failed. It tries again by itself."),
  })
  .meta({ id: "OwnerDeletion" });
export type OwnerDeletion = z.infer<typeof deletion>;

/** The last file of an export. */
export const exportManifest = z.object({
  format: z.literal(1),
  owner: name,
  startedAt: timestamp,
  files: z.boolean(),
  missing: z.array(z.object({ path: z.string(), reason: z.string() })),
});
export type ExportManifest = z.infer<typeof exportManifest>;

export const ownerDataRoutes = {
  exportOwner: {
    method: "GET",
    path: "/v1/owners/{owner}/export",
    summary: "Download all of an owner's data as a tar archive, without its credentials",
    reply: "bytes",
    input: z.strictObject({
      owner,
      files: z.boolean().default(true).describe("If false, the files of sandboxes and checkpoints are left out."),
    }),
    output: z.unknown(),
  },
  deleteOwner: {
    method: "DELETE",
    path: "/v1/owners/{owner}",
    summary: "Begin to delete all that an owner has. It cannot be stopped or undone",
    status: 202,
    input: z.strictObject({ owner, confirm: z.string().describe("The owner's name again.") }),
    output: deletion,
  },
  getOwnerDeletion: {
    method: "GET",
    path: "/v1/owners/{owner}/deletion",
    summary: "Read how far an owner's deletion has come",
    input: z.strictObject({ owner }),
    output: deletion,
  },
} as const satisfies Routes;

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

export const ownerDataRoutes = {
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

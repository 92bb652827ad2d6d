import * as z from "zod";
import { limits } from "../limits/index.ts";

// The disk tool, `daemon/disk`, runs through the platform's `exec`: a save must work when the daemon has died.

/** A save as the tool knows it. The packs are given by name. */
export interface StoredTree {
  readonly root: string;
  readonly manifestPacks: string[];
  readonly filePacks: string[];
}

export interface DiskRequests {
  /** Sends what `base` lacks. */
  save: { saveId: string; base: StoredTree | undefined };
  /** Replaces the saved folders' contents. */
  restore: StoredTree;
  /** Compares the disk of a snapshot with the save that was made just before it. */
  check: Record<never, never>;
}
export type DiskVerb = keyof DiskRequests;

const root = z.string().max(64);
const packNames = z.array(z.string().max(128)).max(limits.savePacks);

export const diskReplies = {
  save: z.object({
    root,
    manifestPacks: packNames,
    filePacks: packNames,
    live: z.boolean(),
    /** False if a snapshot would fill a large hole, or drop a file for its path. */
    fitsSnapshot: z.boolean(),
  }),
  restore: z.object({}),
  /** The root of the save that the files match, if they match one. */
  check: z.object({ root: root.optional() }),
} satisfies Record<DiskVerb, z.ZodType>;
export type DiskReply<Verb extends DiskVerb> = z.infer<(typeof diskReplies)[Verb]>;

import * as z from "zod";
import { limits } from "../limits/index.ts";
import { KIB } from "../limits/units.ts";

// The disk tool, `daemon/disk`, runs through the platform's `exec`: a save must work when the daemon has died.

/** Each verb also gets `roots`, the saved folders. A `patch` is the folder that holds a patch. */
export interface DiskRequests {
  /** Finds what the backup helper cannot keep. */
  survey: Record<never, never>;
  /** Looks at every file's metadata. `since` and `separate` are the survey's, if a save is under way. */
  inspect: { since?: number; separate?: string[] };
  packSeparate: { patch: string; separate: string[] };
  packChanges: { patch: string; since: number };
  apply: { patch: string };
}
export type DiskVerb = keyof DiskRequests;

export const diskReplies = {
  survey: z.object({
    /** By the container's clock. Whatever changes after the survey has a later change time. */
    since: z.number(),
    /** Paths to leave out of the backups, and to keep in a patch. */
    separate: z.array(z.string().max(4 * KIB)).max(limits.separatePathsBytes),
    /** The roots that hold nothing. */
    empty: z.array(z.string()),
  }),
  inspect: z.object({ fingerprint: z.string().length(64), changed: z.boolean() }),
  packSeparate: z.object({}),
  /** Not `packed` if the changes are too large for a short pause, or for the disk. */
  packChanges: z.object({ packed: z.boolean() }),
  apply: z.object({}),
} satisfies Record<DiskVerb, z.ZodType>;
export type DiskReply<Verb extends DiskVerb> = z.infer<(typeof diskReplies)[Verb]>;

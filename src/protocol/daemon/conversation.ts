import * as z from "zod";
import { MIB } from "../limits/units.ts";

// A conversation is what a session resumes from. The sandbox's object stores it as a list of entries, and so do
// checkpoints. The daemon is sent the list before a session's first turn in a container, and reports each change.

/** Part of the CLI's conversation file. `id` is the CLI's own for the conversation, and `file` is under its home. */
const piece = z.object({
  format: z.literal(1),
  id: z.string().max(256),
  file: z.string().max(4096),
  gzip: z.string().max(MIB),
});
export type ConversationPiece = z.infer<typeof piece>;

/** The hash of something that has been allowed for the rest of the session. */
const grant = z.object({ format: z.literal(1), grant: z.string().max(64) });

const entry = z.union([piece, grant]);
export type ConversationEntry = z.infer<typeof entry>;

/** Entry number `index` of a change with `count` entries. The change takes effect when its last has arrived. */
export const conversationUpdate = z.object({
  type: z.literal("conversation"),
  entry,
  index: z.int(),
  count: z.int(),
  /** The entries take the place of all earlier ones, instead of following them. */
  replaces: z.boolean(),
});
export type ConversationUpdate = z.infer<typeof conversationUpdate>;

export interface ConversationPage {
  readonly entries: ConversationEntry[];
  /** How many entries came before these. */
  readonly offset: number;
  readonly isLast: boolean;
}

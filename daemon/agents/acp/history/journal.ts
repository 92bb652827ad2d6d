import * as z from "zod";
import type { ConversationFormat } from "../../adapter.ts";

// A CLI may keep its sessions in any files, a database among them, and a conversation is one file that only gains
// lines. The journal is that file. Each change in it starts with a `begin`, and counts once its `end` is there.

export const JOURNAL = "paddock/history.jsonl";

/** A change that is `whole` holds every file, so nothing before it is needed. */
export const journalLine = z.union([
  z.object({ begin: z.enum(["whole", "part"]), format: z.literal(1) }),
  /** `bytes` has a character for each byte. Unlike base64, that leaves text as it is for the compressor. */
  z.object({ file: z.string(), at: z.int().min(0), bytes: z.string() }),
  /** Every file that exists, with its size. */
  z.object({ end: z.enum(["whole", "part"]), sizes: z.record(z.string(), z.int().min(0)) }),
]);
export type JournalLine = z.infer<typeof journalLine>;

function isCompaction(line: string): boolean {
  return line.startsWith('{"end":"whole"');
}

export const journalFormat: ConversationFormat = {
  isNeeded: () => true,
  isCompaction,
  dropCompacted(lines) {
    const end = lines.findLastIndex(isCompaction);
    return lines.slice(
      Math.max(
        0,
        lines.findLastIndex((line, index) => index < end && line.startsWith('{"begin"')),
      ),
    );
  },
};

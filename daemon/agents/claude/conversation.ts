import * as z from "zod";
import type { ConversationFormat } from "../adapter.ts";
import { parseLine } from "../parse-line.ts";

/**
 * Lines that say nothing of the conversation. A file of only these cannot be resumed, and the saved
 * cost would make a new process count earlier turns again.
 */
const BOOKKEEPING = /^\{"type":"(queue-operation|cost-state|api-request[\w-]*|call-started|atis-latch|mode)"/;

const message = z.object({ uuid: z.string() });
const boundary = z.object({
  type: z.literal("system"),
  subtype: z.literal("compact_boundary"),
  isSidechain: z.literal(false).optional(),
  compactMetadata: z.object({
    preservedMessages: z.object({ uuids: z.array(z.string()), allUuids: z.array(z.string()).default([]) }).optional(),
  }),
});

function asBoundary(line: string): z.infer<typeof boundary> | undefined {
  return line.includes('"subtype":"compact_boundary"') ? parseLine(line, boundary) : undefined;
}

/** Claude Code resumes from its last compaction boundary, and from the earlier messages that the boundary names. */
export const claudeConversation: ConversationFormat = {
  isNeeded: (line) => !BOOKKEEPING.test(line),
  isCompaction: (line) => asBoundary(line) !== undefined,
  dropCompacted(lines) {
    const start = lines.findLastIndex(asBoundary);
    if (start < 0) return lines;
    const { uuids = [], allUuids = [] } = asBoundary(lines[start] ?? "")?.compactMetadata.preservedMessages ?? {};
    const preserved = new Set<unknown>([...uuids, ...allUuids]);
    return lines.filter((line, index) => index >= start || preserved.has(parseLine(line, message)?.uuid));
  },
};

import * as z from "zod";
import type { ConversationFormat } from "../adapter.ts";
import { parseLine } from "../parse-line.ts";

const compaction = z.object({
  type: z.literal("compacted"),
  payload: z.object({ replacement_history: z.array(z.unknown()) }),
});

function isCompaction(line: string): boolean {
  return line.includes('"type":"compacted"') && parseLine(line, compaction) !== undefined;
}

/** The first line describes the thread. A compaction holds all the history that takes the place of what came before. */
export const codexConversation: ConversationFormat = {
  isNeeded: () => true,
  isCompaction,
  dropCompacted(lines) {
    const start = lines.findLastIndex(isCompaction);
    return lines.filter((_, index) => index === 0 || index >= start);
  },
};

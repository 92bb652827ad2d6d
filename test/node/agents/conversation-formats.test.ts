import { expect, test } from "vitest";
import { claudeConversation } from "../../../daemon/agents/claude/conversation.ts";
import { codexConversation } from "../../../daemon/agents/codex/conversation.ts";

const linesOf = (...entries) => entries.map((entry) => `${JSON.stringify(entry)}\n`);
const boundary = (uuids, more) => ({
  type: "system",
  subtype: "compact_boundary",
  compactMetadata: { preservedMessages: { uuids } },
  ...more,
});
const compacted = { type: "compacted", payload: { replacement_history: [] } };

test("Claude Code's conversation keeps its last boundary, what follows, and the messages that it preserves", () => {
  const lines = linesOf({ uuid: "a" }, { uuid: "b" }, boundary(["b"]), { uuid: "c" }, boundary(["b"]), { uuid: "d" });
  expect(claudeConversation.dropCompacted(lines)).toEqual([lines[1], lines[4], lines[5]]);
});

test("Codex's conversation keeps its first line, its last compaction and what follows", () => {
  const lines = linesOf({ type: "session_meta" }, { n: 1 }, compacted, { n: 2 }, compacted, { n: 3 });
  expect(codexConversation.dropCompacted(lines)).toEqual([lines[0], lines[4], lines[5]]);
});

test.for([
  ["Claude Code", claudeConversation, [{ toolUseResult: boundary([]) }, boundary([], { isSidechain: true })]],
  [
    "Codex",
    codexConversation,
    [{ payload: compacted }, { type: "compacted", payload: { message: "Needs the rest." } }],
  ],
])("%s: a line that only looks like a compaction drops nothing", ([, format, lookalikes]) => {
  const lines = [...linesOf({ n: 1 }, { n: 2 }, ...lookalikes), '{"type":"compacted","subtype":"compact_boundary"\n'];
  expect(format.dropCompacted(lines)).toEqual(lines);
});

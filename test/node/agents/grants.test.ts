import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { decide } from "../../../daemon/agents/claude/tools.ts";
import { reply } from "../../../daemon/agents/codex/requests.ts";
import { ConversationCopy } from "../../../daemon/agents/conversation-copy.ts";
import { Turn } from "../../../daemon/agents/turn.ts";

/** Makes each call in one session, and allows each for the session. Gives its label, or null if it went unasked. */
async function labelsOf(calls, stored = []) {
  const labels = calls.map(() => null);
  const grants = new ConversationCopy(stored, () => {});
  for (const [index, call] of calls.entries()) {
    function send({ type, request }) {
      if (type !== "request.opened") return;
      labels[index] = request.sessionScope;
      turn.requests.answer(request.id, { decision: "allow", scope: "session" });
    }
    const turn = new Turn({
      read: async () => "",
      id: "t",
      header: { approvals: "ask", requestTimeoutMs: 60_000 },
      grants,
      send,
    });
    await call(turn);
  }
  return labels;
}

const claude =
  (tool, input, cwd = "/w") =>
  (turn) =>
    decide(turn, cwd, tool, input, { toolUseID: "c" });
const codex =
  (method, params, calls = {}) =>
  (turn) =>
    reply({ turn, calls: new Map(Object.entries(calls)) }, method, { itemId: "c", ...params });
const shell = (command, cwd = "/w", kind = "command") =>
  codex("item/commandExecution/requestApproval", { kind, command, cwd });
const patch = (...changes) =>
  codex("item/fileChange/requestApproval", {}, { c: { tool: "apply_patch", summary: "", input: { changes } } });
const change = (path, kind = { type: "update", move_path: null }) => ({ path, kind, diff: "+x" });
const mcp = (input, others = {}) => {
  const _meta = { codex_approval_kind: "mcp_tool_call", tool_name: "query", tool_params: input };
  const calls = { c: { tool: "mcp__db__query", summary: "query", input }, ...others };
  return codex("mcpServer/elicitation/request", { serverName: "db", _meta }, calls);
};

const COMMAND = "exactly this command in /w";
const QUERY = "mcp__db__query with exactly this input";
const PATCH = "apply_patch with exactly this input";

test.for([
  ["Claude Code", (command, cwd) => claude("Bash", { command }, cwd)],
  ["Codex", shell],
])("%s: a command is allowed again only letter for letter, in the same folder", async ([, run]) => {
  const calls = [run("rm -r *"), run("rm -r *"), run("rm -r * .git"), run("rm -r *", "/")];
  expect(await labelsOf(calls)).toEqual([COMMAND, null, COMMAND, "exactly this command in /"]);
});

test.for([
  ["Claude Code", (input) => claude("mcp__db__query", input)],
  ["Codex", mcp],
])("%s: another tool is allowed again only with the same input", async ([, call]) => {
  const inputs = [
    { command: "run", sql: "SELECT" },
    { command: "run", sql: "SELECT" },
    { command: "run", sql: "DROP" },
  ];
  expect(await labelsOf(inputs.map((input) => call(input)))).toEqual([QUERY, null, QUERY]);
});

test("Claude Code: an edit is allowed again only for the same file", async () => {
  const calls = [
    claude("Write", { file_path: "/w/a", content: "1" }),
    claude("Edit", { file_path: "/w/a", new_string: "2" }),
    claude("Write", { file_path: "/w/b", content: "1" }),
    claude("Write", { file_path: "/w/link/../a", content: "1" }),
  ];
  expect(await labelsOf(calls)).toEqual([
    'any edit to "/w/a"',
    null,
    'any edit to "/w/b"',
    "Write with exactly this input",
  ]);
});

test("Codex: a patch is allowed again only if it edits the same files, and neither moves nor deletes one", async () => {
  const calls = [
    patch(change("/w/a", { type: "add" }), change("/w/b")),
    patch(change("/w/a")),
    patch(change("/w/a"), change("/w/c")),
    patch(change("/w/a", { type: "update", move_path: "/w/d" })),
    patch(change("/w/a", { type: "delete" })),
  ];
  expect(await labelsOf(calls)).toEqual([
    'any edit to "/w/a", "/w/b"',
    null,
    'any edit to "/w/a", "/w/c"',
    PATCH,
    PATCH,
  ]);
});

test("Codex: an allowed call does not cover another that is under way beside it, or input typed into it", async () => {
  const allowed = { tool: "mcp__db__query", summary: "query", input: { sql: "SELECT" } };
  expect(await labelsOf([mcp(allowed.input), mcp({ sql: "DROP" }, { allowed })])).toEqual([QUERY, QUERY]);
  const typed = shell("bash", "/w", "writeStdin");
  expect(await labelsOf([shell("bash"), typed, typed])).toEqual([
    COMMAND,
    ...Array(2).fill("nothing more than this call"),
  ]);
});

test("of what 0.1.0 granted, a command still holds and a whole tool does not", async () => {
  const stored = [
    ["Bash", "ls"],
    ["shell", "ls"],
    ["Write", null],
    ["apply_patch", null],
    ["mcp__db__query", "ls"],
  ].map((parts) => ({ format: 1, grant: createHash("sha256").update(JSON.stringify(parts)).digest("hex") }));
  const commands = [claude("Bash", { command: "ls" }), shell("ls")];
  const others = [
    claude("Write", { file_path: "/w/a" }),
    patch(change("/w/b")),
    claude("mcp__db__query", { command: "ls" }),
  ];
  expect(await labelsOf(commands, stored)).toEqual([null, null]);
  expect(await labelsOf(others, stored)).not.toContain(null);
});

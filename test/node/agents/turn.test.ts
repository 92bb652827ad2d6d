import * as fc from "fast-check";
import { expect, test } from "vitest";
import { AgentSession } from "../../../daemon/agents/agent-session.ts";
import { checkAnswer } from "../../../daemon/agents/check-answer.ts";
import { clip } from "../../../daemon/agents/clip.ts";
import { isStrict } from "../../../daemon/agents/codex/schema.ts";
import { ONLY_THIS_CALL } from "../../../daemon/agents/grants.ts";
import { Turn } from "../../../daemon/agents/turn.ts";
import { limits } from "../../../src/protocol/limits/index.ts";
import { withRunHeader } from "../../../src/protocol/run-header.ts";
import { resolveSchema } from "../../../src/sandbox/sessions/schemas.ts";

const header = {
  agent: "claude",
  cwd: "/workspace",
  mode: "build",
  approvals: "ask",
  requestTimeoutMs: 60_000,
  images: 0,
};

function newTurn() {
  const sent = [];
  return {
    sent,
    turn: new Turn({
      id: "t",
      header,
      grants: { allows: () => false },
      read: async () => "",
      send: (report) => sent.push(report),
    }),
  };
}

/** Runs a turn in a session that has no way to start a process. */
function run(input) {
  const session = new AgentSession({}).open({ session: "s" });
  return session.run({ operationId: "t", input, signal: new AbortController().signal });
}

test("the daemon refuses a turn with no run header", async () => {
  await expect(run("Fix the test.")).rejects.toThrow(/refused/);
});

test("the daemon refuses a turn whose conversation it has not been sent", async () => {
  await expect(run(withRunHeader(header, "More."))).rejects.toThrow(/did not arrive/);
});

test("cut text fits its bound as JSON, is well formed, and says that it was cut", async () => {
  await fc.assert(
    fc.property(fc.string({ unit: "binary", size: "large" }), fc.integer({ min: 30, max: 300 }), (whole, maxBytes) => {
      const { text, truncated = false } = clip(whole, maxBytes);
      expect(Buffer.byteLength(JSON.stringify(text))).toBeLessThanOrEqual(maxBytes);
      expect(text.isWellFormed()).toBe(true);
      expect(truncated).toBe(text !== whole);
    }),
    { seed: 1 },
  );
});

test("a tool's long input and output are cut", () => {
  const { turn, sent } = newTurn();
  const long = "x".repeat(4 * limits.toolTextBytes);
  turn.toolCall("c", { tool: "Write", summary: long, input: { long } });
  turn.toolResult("c", long, false);
  expect(sent).toMatchObject([{ truncated: true }, { truncated: true }]);
  for (const report of sent) expect(JSON.stringify(report).length).toBeLessThan(limits.toolTextBytes + 3000);
});

test("a message that is broken off still reaches the transcript", () => {
  const { turn, sent } = newTurn();
  for (const part of ["Half ", "a "]) turn.delta("one", part);
  turn.delta("two", "Whole.");
  turn.message("two", "Whole.");
  turn.end(true);
  expect(sent).toEqual([
    { type: "message.delta", id: "one", text: "Half a " },
    { type: "message", id: "one", role: "assistant", text: "Half a ", truncated: true },
    { type: "message.delta", id: "two", text: "Whole." },
    { type: "message", id: "two", role: "assistant", text: "Whole." },
  ]);
});

test("a request whose turn ends while its file is being read is never opened", async () => {
  const { turn, sent } = newTurn();
  const parts = { changes: [{ path: "/a", after: "b" }], rest: {} };
  const asked = turn.requests.permit({ tool: "Write", summary: "/a", input: {}, parts, scope: ONLY_THIS_CALL });
  turn.requests.withdrawAll();
  expect(await asked).toEqual({ refusal: "The turn was stopped." });
  expect(sent).toEqual([]);
});

test("a request past those that may wait is denied", async () => {
  const { turn, sent } = newTurn();
  const permit = () => turn.requests.permit({ tool: "Bash", summary: "ls", input: {}, scope: ONLY_THIS_CALL });
  const waiting = Array.from({ length: limits.pendingRequests }, permit);
  expect((await permit()).refusal).toMatch(/Too many/);
  turn.end(false);
  await Promise.all(waiting);
  expect(sent.filter(({ outcome }) => outcome === "withdrawn")).toHaveLength(limits.pendingRequests);
});

test("only a schema that OpenAI's strict mode takes is sent as one", () => {
  const closed = (properties) => ({
    type: "object",
    properties,
    required: Object.keys(properties),
    additionalProperties: false,
  });
  expect(isStrict(closed({ list: { type: "array", items: closed({ a: { type: "string" } }) } }))).toBe(true);
  expect(isStrict(closed({ inner: { type: "object" } }))).toBe(false);
  expect(isStrict({ ...closed({ a: { type: "string" } }), required: [] })).toBe(false);

  const text = { type: "string" };
  const named = closed({ if: text, not: { anyOf: [text, { $ref: "#/$defs/other" }] } });
  expect(isStrict({ ...named, $defs: { other: closed({}) } })).toBe(true);
  for (const keyword of ["if", "then", "else", "dependentRequired", "dependentSchemas", "patternProperties"])
    expect(isStrict(closed({ inner: { ...closed({}), [keyword]: {} } }))).toBe(false);
  expect(isStrict({ ...closed({}), anyOf: [closed({})] })).toBe(false);
  for (const loose of [true, {}, { type: "array" }, { ...text, format: "uri" }])
    expect(isStrict(closed({ loose }))).toBe(false);
  expect(isStrict(resolveSchema("plan"))).toBe(true);

  const nested = (levels) => (levels === 1 ? { type: "string" } : closed({ inner: nested(levels - 1) }));
  const oneOf = (count, chars) => ({
    type: "string",
    enum: Array.from({ length: count }, (_, at) => `${at}`.padEnd(chars)),
  });
  expect([nested(10), nested(11)].map(isStrict)).toEqual([true, false]);
  expect([500, 501].map((count) => isStrict(closed({ a: oneOf(500, 3), b: oneOf(count, 3) })))).toEqual([true, false]);
  expect([250, 251].map((count) => isStrict(closed({ a: oneOf(count, 100) })))).toEqual([true, false]);
});

test.each([
  ["nothing", undefined, /none as JSON/],
  ["a wrong type", '{"word": 1}', /#\/word.*string/],
  ["too much", JSON.stringify({ word: "a".repeat(limits.agentMessageBytes) }), /is over/],
  ["deep nesting", `{"other": ${"[".repeat(5000)}${"]".repeat(5000)}}`, /nests/],
  ["text on which a pattern never ends", `{"word": "${"a".repeat(100)}!"}`, /timed out/],
])("an answer with %s fails its turn", (_, answer, reason) => {
  const schema = { type: "object", properties: { word: { type: "string", pattern: "^(a+)+$" } } };
  expect(checkAnswer(schema, answer)).toMatchObject({ code: "invalid_answer", reason: expect.stringMatching(reason) });
});

test("an answer may come in a code fence", () => {
  expect(checkAnswer({ type: "object" }, '```json\n{"a": 1}\n```\n')).toEqual({ status: "done", answer: '{"a": 1}' });
});

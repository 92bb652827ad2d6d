import { expect, test } from "vitest";
import { answerIn } from "../../../daemon/agents/acp/prompts.ts";
import { agentIn, agentsOf, requireSupport } from "../../../src/protocol/agent-table.ts";

const MINE = { command: ["mine", "--acp"], formats: ["gemini"], history: ".mine" };

test("a deployment's agents follow the built-in ones, whether its variable is JSON or text", () => {
  const agents = agentsOf({ PADDOCK_AGENTS: { mine: MINE } });
  expect([...agents.keys()]).toEqual(["claude", "codex", "opencode", "qwen", "gemini", "mine"]);
  expect(agentIn(agents, "mine")).toMatchObject({ provider: "google", capabilities: { approvals: false } });
  expect(agentsOf({ PADDOCK_AGENTS: JSON.stringify({ mine: MINE }) })).toEqual(agents);
  expect(() => agentIn(agents, "constructor")).toThrow(/no "constructor".*gemini, mine/);
});

test.each([
  ["{", /JSON/],
  [{ qwen: MINE }, /qwen: is the name of a built-in agent/],
  [{ mine: { ...MINE, history: "../other" } }, /mine.history: must be a plain path/],
  [{ mine: { ...MINE, files: { "/etc/x": "" } } }, /must be a plain path/],
  [{ mine: { ...MINE, comand: [] } }, /comand/],
])("a wrong row is refused by name: %j", (value, message) => {
  expect(() => agentsOf({ PADDOCK_AGENTS: value })).toThrow(message);
});

test.each([
  ["opencode", { effort: "high" }, /OpenCode has no "high"/],
  ["qwen", { whenBusy: "steer" }, /Qwen Code cannot be steered/],
  ["gemini", { mcpServers: { db: { command: "db" } } }, /mcpServers: Gemini CLI/],
  ["mine", { approvals: "ask" }, /approvals: mine cannot ask/],
  ["mine", { images: [{}] }, /images: mine/],
])("%s is refused %j", (name, wishes, message) => {
  const agents = agentsOf({ PADDOCK_AGENTS: { mine: MINE } });
  expect(() => requireSupport(agentIn(agents, name), wishes)).toThrow(message);
  expect(() => requireSupport(agentIn(agents, "claude"), wishes)).not.toThrow();
});

test.each(['{"a": {}}', '```json\n{"a": {}}\n```', 'Here is {it}:\n\n{"a": {}}\nThat is all.'])(
  "the answer to a schema is found in %j",
  (message) => expect(answerIn(message)).toBe('{"a": {}}'),
);

#!/usr/bin/env node
// An agent that Paddock knows nothing of. It speaks the least of the Agent Client Protocol, and has one tool.
const { execSync } = require("node:child_process");
const { readFileSync, writeFileSync } = require("node:fs");
const { createInterface } = require("node:readline");

const { HOME, TINY_URL, TINY_KEY } = process.env;
const { model } = JSON.parse(readFileSync(`${HOME}/.tiny/settings.json`, "utf8"));
const sessionId = "only";
const history = `${HOME}/.tiny/sessions/${sessionId}.json`;
let messages = [];

const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const tell = (update) => send({ method: "session/update", params: { sessionId, update } });
const say = (text) => tell({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
const answers = new Map();

async function runTool({ id: toolCallId, function: { arguments: given } }) {
  const rawInput = JSON.parse(given);
  const toolCall = { toolCallId, name: "bash", title: "Run a command", kind: "execute", rawInput };
  const options = ["allow_once", "reject_once"].map((kind) => ({ kind, optionId: kind, name: kind }));
  send({ id: toolCallId, method: "session/request_permission", params: { sessionId, toolCall, options } });
  const { outcome } = await new Promise((resolve) => answers.set(toolCallId, resolve));
  const output = outcome.optionId === "allow_once" ? String(execSync(rawInput.command, { shell: "bash" })) : "Denied.";
  tell({ sessionUpdate: "tool_call_update", toolCallId, status: "completed", rawOutput: output });
  return { role: "tool", tool_call_id: toolCallId, content: output };
}

const methods = {
  initialize: () => ({ protocolVersion: 1, agentCapabilities: { loadSession: true } }),
  "session/new": () => ({ sessionId }),
  "session/load"() {
    messages = JSON.parse(readFileSync(history, "utf8"));
    for (const { role, content } of messages) if (role === "assistant" && content) say(content);
    return {};
  },
  async "session/prompt"({ prompt }) {
    messages.push({ role: "user", content: prompt[0].text });
    for (;;) {
      const body = JSON.stringify({ model, messages, tools: [{ type: "function", function: { name: "bash" } }] });
      const headers = { authorization: `Bearer ${TINY_KEY}`, "content-type": "application/json" };
      const reply = await fetch(`${TINY_URL}/chat/completions`, { method: "POST", headers, body });
      const [{ message }] = (await reply.json()).choices;
      messages.push(message);
      for (const call of message.tool_calls ?? []) messages.push(await runTool(call));
      writeFileSync(history, JSON.stringify(messages));
      if (message.tool_calls) continue;
      say(message.content);
      return { stopReason: "end_turn" };
    }
  },
};

createInterface(process.stdin).on("line", async (line) => {
  const { id, method, params, result } = JSON.parse(line);
  if (!method) answers.get(id)(result);
  else if (id !== undefined) send({ id, result: await methods[method](params) });
});

import { randomUUID } from "node:crypto";
import { toolFor as acpToolFor, isFromAcpAgent } from "./agent-tools.ts";
import { type Dialect, type Heard, partsOf, type ToolMove, textOf, usageOf } from "./script.ts";

interface Block {
  type: string;
  text?: string;
  content?: string | Block[];
}

/** The Messages API, with Claude Code's tools. */
export const anthropic: Dialect = {
  provider: "anthropic",
  wrongKey: {
    status: 401,
    body: { type: "error", error: { type: "authentication_error", message: "invalid x-api-key" } },
  },
  heard: (body) =>
    (body as { messages: { role: string; content: string | Block[] }[] }).messages.flatMap(({ role, content }) =>
      (typeof content === "string" ? [{ type: "text", text: content }] : content).flatMap((block: Block): Heard[] => {
        if (block.type === "tool_result") return [{ from: "tool", text: textOf(block.content) }];
        return block.text === undefined ? [] : [{ from: role === "assistant" ? "model" : "user", text: block.text }];
      }),
    ),

  async *events(move, call) {
    const { model } = call;
    const { inputTokens, cachedInputTokens, cacheWriteTokens, outputTokens } = usageOf(move);
    const usage = {
      input_tokens: inputTokens - cachedInputTokens - cacheWriteTokens,
      cache_read_input_tokens: cachedInputTokens,
      cache_creation_input_tokens: cacheWriteTokens,
    };
    const message = { id: `msg_${randomUUID()}`, type: "message", role: "assistant", model, content: [] };
    yield { type: "message_start", message: { ...message, usage: { ...usage, output_tokens: 1 } } };
    if ("say" in move) {
      yield { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } };
      for await (const text of partsOf(move.say))
        yield { type: "content_block_delta", index: 0, delta: { type: "text_delta", text } };
      yield { type: "content_block_stop", index: 0 };
    } else {
      const calls = [move, ...("alsoRun" in move ? move.alsoRun : []).map((run) => ({ run }))];
      for (const [index, each] of calls.entries()) {
        const [name, input] = isFromAcpAgent(call) ? acpToolFor(each, call) : toolFor(each);
        const block = { type: "tool_use", id: `toolu_${randomUUID()}`, name, input: {} };
        yield { type: "content_block_start", index, content_block: block };
        const delta = { type: "input_json_delta", partial_json: JSON.stringify(input) };
        yield { type: "content_block_delta", index, delta };
        yield { type: "content_block_stop", index };
      }
    }
    const delta = { stop_reason: "say" in move ? "end_turn" : "tool_use" };
    yield { type: "message_delta", delta, usage: { output_tokens: outputTokens } };
    yield { type: "message_stop" };
  },
};

function toolFor(move: ToolMove): [name: string, input: object] {
  if ("run" in move) return ["Bash", { command: move.run, run_in_background: move.background }];
  if ("create" in move) return ["Write", { file_path: move.create, content: move.content }];
  if ("answer" in move) return ["StructuredOutput", move.answer];
  if ("mcp" in move) return [`mcp__${move.mcp}__${move.tool}`, move.input];
  if ("call" in move) return [move.call, move.input];
  const options = move.options.map((label) => ({ label, description: label }));
  return ["AskUserQuestion", { questions: [{ question: move.ask, header: "Question", options, multiSelect: false }] }];
}

import { randomUUID } from "node:crypto";
import { toolFor as acpToolFor, isFromAcpAgent, patchThatAdds } from "./agent-tools.ts";
import { chat } from "./chat.ts";
import { type Dialect, type Heard, type Move, partsOf, textOf, usageOf } from "./script.ts";

interface Item {
  type?: string;
  role?: string;
  content?: string | { text?: string }[];
  output?: string | { text?: string }[];
}

type ToolMove = Exclude<Move, { say: unknown } | { answer: object } | { status: number }>;

/** The Responses API, with the tools that Codex gives its default model: most are reached from JavaScript. */
export const openai: Dialect = {
  provider: "openai",
  wrongKey: chat.wrongKey,
  heard: (body) =>
    (body as { input: Item[] }).input.flatMap(({ type, role, content, output }): Heard[] => {
      if (role === "user") return [{ from: "user", text: textOf(content) }];
      if (type === "agent_message") return [{ from: "user", text: JSON.stringify(content) }];
      if (role === "assistant") return [{ from: "model", text: textOf(content) }];
      return type?.endsWith("_call_output") ? [{ from: "tool", text: textOf(output) }] : [];
    }),

  async *events(move, call) {
    const response = { id: `resp_${randomUUID()}`, model: call.model, created_at: Math.floor(Date.now() / 1000) };
    yield { type: "response.created", response };
    if ("say" in move || "answer" in move) {
      const item = { type: "message", id: `msg_${randomUUID()}`, role: "assistant" };
      yield { type: "response.output_item.added", output_index: 0, item: { ...item, content: [] } };
      let text = "";
      for await (const delta of partsOf("say" in move ? move.say : JSON.stringify(move.answer))) {
        text += delta;
        yield { type: "response.output_text.delta", item_id: item.id, output_index: 0, content_index: 0, delta };
      }
      const content = [{ type: "output_text", text }];
      yield { type: "response.output_item.done", output_index: 0, item: { ...item, content } };
    } else {
      const tool = isFromAcpAgent(call) ? direct(...acpToolFor(move, call)) : toolFor(move);
      const item = { id: `fc_${randomUUID()}`, call_id: `call_${randomUUID()}`, status: "completed", ...tool };
      if (isFromAcpAgent(call)) yield { type: "response.output_item.added", output_index: 0, item };
      yield { type: "response.output_item.done", output_index: 0, item };
    }
    const { inputTokens, cachedInputTokens, outputTokens } = usageOf(move);
    const usage = {
      input_tokens: inputTokens,
      input_tokens_details: { cached_tokens: cachedInputTokens },
      output_tokens: outputTokens,
      total_tokens: inputTokens + outputTokens,
    };
    yield { type: "response.completed", response: { ...response, usage } };
  },
};

function toolFor(move: ToolMove): object {
  if ("run" in move) return script("exec_command", { cmd: move.run, yield_time_ms: move.background ? 250 : 30_000 });
  if ("mcp" in move) return script(`mcp__${move.mcp}__${move.tool}`, move.input);
  if ("call" in move) return { ...direct(move.call, move.input), namespace: move.namespace };
  if ("create" in move) return script("apply_patch", patchThatAdds(move.create, move.content));
  return direct("request_user_input_async", { questions: [{ title: move.ask, options: move.options }] });
}

function script(tool: string, input: unknown): object {
  const source = `// @exec: {"yield_time_ms": 120000}\ntext(await tools.${tool}(${JSON.stringify(input)}));`;
  return { type: "custom_tool_call", name: "exec", input: source };
}

function direct(name: string, input: object): object {
  return { type: "function_call", name, arguments: JSON.stringify(input) };
}

import { randomUUID } from "node:crypto";
import { toolFor } from "./agent-tools.ts";
import {
  type Dialect,
  type Heard,
  joined,
  type ModelCall,
  partsOf,
  type Reply,
  type ToolMove,
  textOf,
  usageOf,
} from "./script.ts";

interface Message {
  role: string;
  content?: string | { text?: string }[] | null;
}

/** OpenAI's Chat Completions, which OpenRouter, gateways and local servers speak too. */
export const chat: Dialect = {
  provider: "openai",
  wrongKey: {
    status: 401,
    body: { error: { type: "invalid_request_error", code: "invalid_api_key", message: "Incorrect API key provided." } },
  },
  heard: (body) =>
    ((body as { messages?: Message[] }).messages ?? []).flatMap(({ role, content }): Heard[] => {
      const text = textOf(content ?? "");
      if (role === "user" || role === "tool") return [{ from: role, text }];
      return role === "assistant" && text ? [{ from: "model", text }] : [];
    }),

  async *events(move, call) {
    const head = headOf("chat.completion.chunk", call);
    const chunk = (delta: object, finish_reason: string | null = null) => ({
      ...head,
      choices: [{ index: 0, delta, finish_reason }],
    });
    yield chunk({ role: "assistant", content: "" });
    if ("say" in move) for await (const content of partsOf(move.say)) yield chunk({ content });
    else yield chunk({ tool_calls: [{ index: 0, ...toolCall(move, call) }] });
    yield chunk({}, finishOf(move));
    // As at OpenAI, a stream states its usage only when asked to.
    if (JSON.parse(call.body).stream_options?.include_usage) yield { ...head, choices: [], usage: usage(move) };
    yield "[DONE]";
  },

  async whole(move, call) {
    const said =
      "say" in move ? { content: await joined(move.say) } : { content: null, tool_calls: [toolCall(move, call)] };
    const choice = { index: 0, message: { role: "assistant", ...said }, finish_reason: finishOf(move) };
    return { ...headOf("chat.completion", call), choices: [choice], usage: usage(move) };
  },
};

function headOf(object: string, { model }: ModelCall): object {
  return { id: `chatcmpl-${randomUUID()}`, object, created: Math.floor(Date.now() / 1000), model };
}

function finishOf(move: Reply): string {
  return "say" in move ? "stop" : "tool_calls";
}

function toolCall(move: ToolMove, call: ModelCall): object {
  const [name, input] = toolFor(move, call);
  return { id: `call_${randomUUID()}`, type: "function", function: { name, arguments: JSON.stringify(input) } };
}

function usage(move: Reply): object {
  const { inputTokens, cachedInputTokens, cacheWriteTokens, outputTokens } = usageOf(move);
  return {
    prompt_tokens: inputTokens,
    prompt_tokens_details: { cached_tokens: cachedInputTokens, cache_write_tokens: cacheWriteTokens },
    completion_tokens: outputTokens,
    total_tokens: inputTokens + outputTokens,
  };
}

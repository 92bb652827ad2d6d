import { toolFor } from "./agent-tools.ts";
import {
  type Dialect,
  type Heard,
  joined,
  type ModelCall,
  partsOf,
  type Reply,
  type ToolMove,
  usageOf,
} from "./script.ts";

interface Content {
  role?: string;
  parts: { text?: string; functionResponse?: { response: unknown } }[];
}

/** Google's Gemini API. */
export const gemini: Dialect = {
  provider: "google",
  wrongKey: {
    status: 400,
    body: {
      error: {
        code: 400,
        message: "API key not valid. Please pass a valid API key.",
        status: "INVALID_ARGUMENT",
        details: [{ "@type": "type.googleapis.com/google.rpc.ErrorInfo", reason: "API_KEY_INVALID" }],
      },
    },
  },
  heard: (body) =>
    (body as { contents: Content[] }).contents.flatMap(({ role, parts }) =>
      parts.flatMap(({ text, functionResponse }): Heard[] => {
        if (functionResponse) return [{ from: "tool", text: JSON.stringify(functionResponse.response) }];
        return text ? [{ from: role === "model" ? "model" : "user", text }] : [];
      }),
    ),

  async *events(move, call) {
    if ("say" in move) {
      // Until the last chunk, only the input is counted.
      const usageMetadata = { promptTokenCount: usageOf(move).inputTokens };
      for await (const text of partsOf(move.say))
        yield { candidates: [candidate({ text })], usageMetadata, modelVersion: call.model };
    }
    yield last("say" in move ? { text: "" } : functionCall(move, call), move, call);
  },

  whole: async (move, call) =>
    last("say" in move ? { text: await joined(move.say) } : functionCall(move, call), move, call),
};

function candidate(part: object): object {
  return { index: 0, content: { role: "model", parts: [part] } };
}

function functionCall(move: ToolMove, call: ModelCall): object {
  const [name, args] = toolFor(move, call);
  return { functionCall: { name, args } };
}

function last(part: object, move: Reply, { model }: ModelCall): Record<string, unknown> {
  const { inputTokens, cachedInputTokens, outputTokens } = usageOf(move);
  const usageMetadata = {
    promptTokenCount: inputTokens,
    cachedContentTokenCount: cachedInputTokens,
    candidatesTokenCount: outputTokens,
    totalTokenCount: inputTokens + outputTokens,
  };
  return { candidates: [{ ...candidate(part), finishReason: "STOP" }], usageMetadata, modelVersion: model };
}

import type { ContentBlock } from "@agentclientprotocol/sdk";
import type { RunHeader } from "../../../src/protocol/run-header.ts";
import type { Prompt } from "../adapter.ts";

/** The protocol has no field for a schema, so the prompt asks for it. */
export function blocksOf({ text, images }: Prompt, schema: RunHeader["schema"], preamble?: string): ContentBlock[] {
  const parts = [
    preamble && `<instructions>\n${preamble}\n</instructions>`,
    // A CLI would take it for a command of its own, such as /clear.
    text.trimStart().startsWith("/") && "The user's message:",
    text,
    schema &&
      `When you have finished, your last message must be only a JSON object that fits this JSON Schema:\n${JSON.stringify(schema)}`,
  ];
  return [
    { type: "text", text: parts.filter(Boolean).join("\n\n").toWellFormed() },
    ...images.map(({ mediaType, data }) => ({ type: "image" as const, mimeType: mediaType, data })),
  ];
}

/** The JSON in a last message. Models often put it in a code block, or say something before it. */
export function answerIn(message = ""): string | undefined {
  const start = message.startsWith("{") ? 0 : message.search(/^\{/m);
  return start < 0 ? undefined : message.slice(start, message.lastIndexOf("}") + 1);
}

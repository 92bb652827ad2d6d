import { randomUUID } from "node:crypto";
import type { SDKMessage, SDKResultMessage } from "@anthropic-ai/claude-agent-sdk";
import type { TurnOutcome } from "../../../src/protocol/daemon/agents.ts";
import { providerFailure } from "../provider-error.ts";
import type { Turn } from "../turn.ts";
import { toolUse } from "./tools.ts";

type Of<Type extends SDKMessage["type"]> = Extract<SDKMessage, { type: Type }>;

/** Turns what Claude Code says into a turn's events. */
export class Translator {
  /** Our id for the text that is being streamed. The CLI has none that its deltas and the whole message share. */
  #textId = randomUUID();
  /** The CLI's figures are totals for its process. */
  #counted = { inputTokens: 0, cachedInputTokens: 0, outputTokens: 0, costUsd: 0 };

  report(message: SDKMessage, turn: Turn): void {
    if (message.type === "stream_event") this.#streamed(message, turn);
    else if (message.type === "assistant") this.#said(message, turn);
    else if (message.type === "user") reportResults(message, turn);
    else if (message.type === "result") this.#count(message, turn);
    else if (message.type === "system" && message.subtype === "api_retry")
      turn.retrying({ status: message.error_status, detail: message.error });
  }

  #streamed({ event, parent_tool_use_id }: Of<"stream_event">, turn: Turn): void {
    if (parent_tool_use_id) return;
    if (event.type === "message_start") this.#textId = randomUUID();
    if (event.type === "content_block_delta" && event.delta.type === "text_delta")
      turn.delta(this.#textId, event.delta.text);
  }

  #said({ message, parent_tool_use_id, error }: Of<"assistant">, turn: Turn): void {
    for (const block of message.content) {
      if (block.type === "tool_use") turn.toolCall(block.id, toolUse(block.name, block.input));
      // A subagent's text is reported as its tool's result, and an error message as the turn's `reason`.
      if (parent_tool_use_id || error) continue;
      if (block.type === "thinking") turn.reasoning(block.thinking);
      if (block.type !== "text") continue;
      turn.message(this.#textId, block.text);
      this.#textId = randomUUID();
    }
  }

  #count({ modelUsage, total_cost_usd: costUsd }: SDKResultMessage, turn: Turn): void {
    const total = { inputTokens: 0, cachedInputTokens: 0, outputTokens: 0, costUsd };
    for (const each of Object.values(modelUsage)) {
      total.inputTokens += each.inputTokens + each.cacheReadInputTokens + each.cacheCreationInputTokens;
      total.cachedInputTokens += each.cacheReadInputTokens;
      total.outputTokens += each.outputTokens;
    }
    // A result that reports a fault may have no figures.
    if (total.inputTokens <= this.#counted.inputTokens) return;
    const gained = (field: keyof typeof total): number => Math.max(0, total[field] - this.#counted[field]);
    turn.used({
      inputTokens: gained("inputTokens"),
      cachedInputTokens: gained("cachedInputTokens"),
      outputTokens: gained("outputTokens"),
      costUsd: gained("costUsd"),
    });
    this.#counted = total;
  }
}

function reportResults({ message: { content } }: Of<"user">, turn: Turn): void {
  for (const block of typeof content === "string" ? [] : content) {
    if (block.type !== "tool_result") continue;
    const { content: output = "" } = block;
    const text =
      typeof output === "string"
        ? output
        : output.map((part) => (part.type === "text" ? part.text : `[${part.type}]`)).join("\n");
    turn.toolResult(block.tool_use_id, text, block.is_error === true);
  }
}

export function outcomeOf(result: SDKResultMessage, { header, usage }: Turn): TurnOutcome {
  if (result.subtype !== "success") {
    const code = result.subtype === "error_max_structured_output_retries" ? "invalid_answer" : "agent_error";
    return { status: "failed", code, reason: result.errors.join(" ") || result.subtype };
  }
  // A provider's error comes as a success with this flag.
  if (result.is_error) return providerFailure({ status: result.api_error_status, detail: result.result });
  if (result.num_turns === 0 && !usage)
    return { status: "failed", code: "agent_error", reason: `The prompt did not reach the model. ${result.result}` };
  if (!header.schema) return { status: "done" };
  const { structured_output: given, result: text } = result;
  return { status: "done", answer: given === undefined ? text : JSON.stringify(given) };
}

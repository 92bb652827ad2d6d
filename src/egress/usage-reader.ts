import { Buffer } from "node:buffer";
import { createParser } from "eventsource-parser";
import * as z from "zod";
import type { TokenCounts } from "../protocol/api/egress.ts";
import { limits } from "../protocol/limits/index.ts";

const count = z.int().min(0).catch(0);
const usage = z.object({
  input_tokens: count,
  prompt_tokens: count,
  // Anthropic counts these apart from the input, and OpenAI within it.
  cache_creation_input_tokens: count,
  cache_read_input_tokens: count,
  output_tokens: count,
  completion_tokens: count,
});
type Usage = z.infer<typeof usage>;

// A compaction's tokens, or an advisor's, are only in `iterations`.
const statement = usage.extend({ iterations: z.array(usage).catch([]) });

const holder = z.object({ usage: statement.nullish().catch(null), background: z.boolean().catch(false) });
const inner = holder.optional().catch(undefined);
const piece = z.object({ delta: z.unknown().optional() });
const document = holder.extend({
  ...piece.shape,
  type: z.string().catch(""),
  message: inner,
  response: inner,
  choices: z.array(piece).catch([]),
});

/** Finds the usage in an Anthropic or OpenAI reply, streamed or whole. */
export class UsageReader {
  /** The provider has stated the usage of the whole call, or has given the call up before any answer. */
  complete = false;
  /** The provider goes on with the call after this reply. */
  deferred = false;
  /** The text, reasoning and tool input that a stream has carried. */
  answerBytes = 0;
  readonly #highest: Usage = usage.parse({});
  readonly #decoder = new TextDecoder();
  readonly #events: ReturnType<typeof createParser> | undefined;
  #text = "";
  #heldBytes = 0;

  constructor(contentType: string | null) {
    if (/event-stream/i.test(contentType ?? ""))
      this.#events = createParser({ onEvent: ({ data }) => this.#read(data) });
  }

  get counts(): TokenCounts {
    const { output_tokens, completion_tokens, input_tokens, prompt_tokens, ...cached } = this.#highest;
    return {
      inputTokens:
        Math.max(input_tokens, prompt_tokens) + cached.cache_creation_input_tokens + cached.cache_read_input_tokens,
      outputTokens: Math.max(output_tokens, completion_tokens),
    };
  }

  get tokens(): number {
    return this.counts.inputTokens + this.counts.outputTokens;
  }

  get streamed(): boolean {
    return this.#events !== undefined;
  }

  feed(chunk: Uint8Array): void {
    this.#heldBytes += chunk.length;
    if (this.#heldBytes > limits.modelReplyBytes) return;
    const text = this.#decoder.decode(chunk, { stream: true });
    if (this.#events) this.#events.feed(text);
    else this.#text += text;
  }

  end(): void {
    if (this.#events) this.#events.feed("\n\n");
    else this.#read(this.#text);
  }

  #read(json: string): void {
    this.#heldBytes = 0;
    const found = document.safeParse(parseJson(json)).data;
    if (!found) return;
    const added = textBytes([found.delta, found.choices]);
    this.answerBytes += added;
    if (added > 0) this.complete = false;
    const { usage: stated, background } = found.response ?? found.message ?? found;
    this.deferred ||= background;
    const failed = found.type === "error" || found.type === "response.failed";
    this.complete ||= failed && this.answerBytes === 0;
    if (!stated) return;
    // Counts are running totals.
    for (const field of usage.keyof().options) {
      const overIterations = stated.iterations.reduce((sum, each) => sum + each[field], 0);
      this.#highest[field] = Math.max(this.#highest[field], stated[field], overIterations);
    }
    // What a failure states may leave out the answer that came before it.
    this.complete ||= found.type !== "message_start" && !failed;
  }
}

function textBytes(value: unknown): number {
  if (typeof value === "string") return Buffer.byteLength(value);
  if (typeof value !== "object" || value === null) return 0;
  return Object.entries(value).reduce((sum, [key, each]) => sum + (key === "type" ? 0 : textBytes(each)), 0);
}

/** A reply that is not JSON states no usage, which the meter deals with. */
function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

import { Buffer } from "node:buffer";
import { createParser } from "eventsource-parser";
import * as z from "zod";
import { jsonIfAny } from "../protocol/json-if-any.ts";
import { limits } from "../protocol/limits/index.ts";
import { type ModelUse, merged, tokensOf } from "./model-use.ts";
import { optionalText, type Statement, statedUsage, usageMetadata, variantOf } from "./stated-usage.ts";

const holder = z.object({
  model: optionalText,
  service_tier: optionalText,
  usage: statedUsage.optional().catch(undefined),
  background: z.boolean().catch(false),
});
const inner = holder.optional().catch(undefined);
const piece = z.object({ delta: z.unknown().optional() });
const document = holder.extend({
  ...piece.shape,
  type: z.string().catch(""),
  message: inner,
  response: inner,
  choices: z.array(piece).catch([]),
  // Gemini's.
  modelVersion: optionalText,
  usageMetadata: usageMetadata.optional().catch(undefined),
  candidates: z.array(z.object({ content: z.unknown().optional(), finishReason: optionalText })).catch([]),
  promptFeedback: z.object({ blockReason: optionalText }).optional().catch(undefined),
});

const NOTHING: ModelUse = { inputTokens: 0, outputTokens: 0 };

/** Finds the model and the usage in a provider's reply, streamed or whole. */
export class UsageReader {
  /** The provider has stated the usage of the whole call, or has given the call up before any answer. */
  complete = false;
  /** The provider goes on with the call after this reply. */
  deferred = false;
  /** It has had a server-sent event. */
  streamed = false;
  /** The text, reasoning and tool input that a stream has carried. */
  answerBytes = 0;
  /** All that has been stated so far. */
  whole = NOTHING;
  #iterations: readonly ModelUse[] = [];
  #hasFinished = false;
  readonly #decoder = new TextDecoder();
  readonly #events = createParser({
    onEvent: ({ data }) => {
      this.streamed = true;
      this.#read(data);
    },
  });
  /** Told from the first character, as some streams have no `Content-Type`, or a wrong one. */
  #isJson: boolean | undefined;
  #text = "";
  #heldBytes = 0;

  /** What is billed. The iterations of one call may have different models, and each has its own length of context. */
  get uses(): ModelUse[] {
    const { model, variant, surcharge } = this.whole;
    const parts = this.#iterations.map((each) => merged({ ...NOTHING, model, variant, surcharge }, each));
    return tokensOf(parts) > tokensOf([this.whole]) ? parts : [this.whole];
  }

  feed(chunk: Uint8Array): void {
    this.#heldBytes += chunk.length;
    if (this.#heldBytes > limits.modelReplyBytes) return;
    const text = this.#decoder.decode(chunk, { stream: true });
    if (this.#isJson === undefined && text.trim()) this.#isJson = /^\s*[{[]/.test(text);
    if (this.#isJson) this.#text += text;
    else this.#events.feed(text);
  }

  end(): void {
    if (this.#isJson) this.#read(this.#text);
    else this.#events.feed("\n\n");
  }

  #read(json: string): void {
    this.#heldBytes = 0;
    // Gemini streams one array, unless it is asked for events.
    for (const each of [jsonIfAny(json)].flat()) {
      const found = document.safeParse(each).data;
      if (found) this.#take(found);
    }
  }

  #take(found: z.output<typeof document>): void {
    const added = textBytes([found.delta, found.choices, found.candidates.map(({ content }) => content)]);
    this.answerBytes += added;
    if (added > 0) this.complete = false;
    const { model = found.modelVersion, service_tier, usage, background } = found.response ?? found.message ?? found;
    this.whole = { ...this.whole, ...(model && { model }), ...(service_tier && { variant: variantOf(service_tier) }) };
    this.deferred ||= background;
    this.#hasFinished ||= found.candidates.some((each) => each.finishReason) || !!found.promptFeedback?.blockReason;
    const failed = found.type === "error" || found.type === "response.failed";
    this.complete ||= failed && this.answerBytes === 0;
    // What a failure states may leave out the answer that came before it.
    if (usage) this.#state(usage, found.type !== "message_start" && !failed);
    if (found.usageMetadata) this.#state(found.usageMetadata, this.#hasFinished);
  }

  #state({ whole, iterations }: Statement, isLast: boolean): void {
    this.whole = merged(this.whole, whole);
    if (iterations.length > 0) this.#iterations = iterations;
    // An endpoint that does not count may still state zeros.
    this.complete ||= isLast && tokensOf(this.uses) > 0;
  }
}

function textBytes(value: unknown): number {
  if (typeof value === "string") return Buffer.byteLength(value);
  if (typeof value !== "object" || value === null) return 0;
  return Object.entries(value).reduce((sum, [key, each]) => sum + (key === "type" ? 0 : textBytes(each)), 0);
}

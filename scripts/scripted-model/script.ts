import type { IncomingHttpHeaders } from "node:http";
import type { WireFormat } from "../../src/protocol/providers.ts";

/** One request, as the model saw it. */
export interface ModelCall {
  /** Who made the format. */
  readonly provider: "anthropic" | "openai" | "google";
  readonly format: WireFormat;
  readonly path: string;
  readonly headers: IncomingHttpHeaders;
  /** From `x-api-key` or `x-goog-api-key`, or else the bearer token. */
  readonly key: string | undefined;
  readonly model: string;
  /** The whole body, to search or to parse. */
  readonly body: string;
  /** The conversation so far, without the tool calls. */
  readonly heard: readonly Heard[];
}

export interface Heard {
  readonly from: "user" | "tool" | "model";
  readonly text: string;
}

/** What the model does next, in terms that suit every agent. `usage` is what its reply claims to have used. */
export type Move = Action & { readonly usage?: Partial<Usage> };

type Action =
  /** Each part is streamed as it comes. */
  | { readonly say: string | Iterable<string> | AsyncIterable<string> }
  /** With many `inputTokens`, the agent takes its context to be full. */
  | { readonly run: string; readonly background?: boolean; readonly inputTokens?: number }
  /** Several commands in one reply, in Anthropic's format only. Their results move a script on by a step each. */
  | { readonly run: string; readonly alsoRun: readonly string[]; readonly background?: undefined }
  | { readonly create: string; readonly content: string }
  | { readonly ask: string; readonly options: readonly string[] }
  /** Its answer to the turn's schema. */
  | { readonly answer: object }
  | { readonly mcp: string; readonly tool: string; readonly input: object }
  /** Any other tool, by the agent's own name for it. */
  | { readonly call: string; readonly namespace?: string; readonly input: object }
  /** `code` is the provider's name for the error. */
  | { readonly status: number; readonly code?: string; readonly headers?: Record<string, string> };

export type Step = Move | ((call: ModelCall) => Move | Promise<Move>);

export interface Usage {
  /** All input, with what was read from the cache and written to it. */
  readonly inputTokens: number;
  readonly cachedInputTokens: number;
  readonly cacheWriteTokens: number;
  readonly outputTokens: number;
}

/** What a reply claims to have used, unless its move says otherwise. */
export const REPLY_USAGE = { inputTokens: 100, cachedInputTokens: 40, outputTokens: 10 } as const;

export function usageOf(move: Move): Usage {
  const inputTokens = ("inputTokens" in move && move.inputTokens) || REPLY_USAGE.inputTokens;
  return { ...REPLY_USAGE, cacheWriteTokens: 0, inputTokens, ...move.usage };
}

export type Reply = Exclude<Move, { status: number }>;
export type ToolMove = Exclude<Reply, { say: unknown }>;

/** One wire format. */
export interface Dialect {
  readonly provider: ModelCall["provider"];
  heard(body: unknown): Heard[];
  /** A string is sent as it is, and an object as JSON. */
  events(move: Reply, call: ModelCall): AsyncGenerator<string | ({ type?: string } & Record<string, unknown>)>;
  /** The reply to a request that asks for no stream. Without this, it gets a stream all the same. */
  whole?(move: Reply, call: ModelCall): Promise<object>;
  /** The provider's own answer to a wrong key. */
  readonly wrongKey: { readonly status: number; readonly body: object };
}

/**
 * The script is the one whose cue was heard last since the model spoke, and each tool's result since then moves it on by a
 * step. Nothing is remembered between calls, so retries and parallel sessions need no care.
 */
export function nextStep(scripts: ReadonlyMap<string, readonly Step[]>, heard: readonly Heard[]): Step | undefined {
  let results = 0;
  for (const { from, text } of heard.toReversed()) {
    if (from === "model") break;
    const [cue] = [...scripts.keys()]
      .filter((each) => text.includes(each))
      .sort((a, b) => text.lastIndexOf(b) - text.lastIndexOf(a));
    if (cue !== undefined) return scripts.get(cue)?.[results] ?? { say: "Done." };
    if (from === "tool") results++;
  }
  return undefined;
}

export function partsOf(
  say: string | Iterable<string> | AsyncIterable<string>,
): Iterable<string> | AsyncIterable<string> {
  return typeof say === "string" ? [say] : say;
}

export function textOf(content: string | readonly { text?: string | undefined }[] = ""): string {
  return typeof content === "string" ? content : content.map(({ text }) => text ?? "").join("\n");
}

export async function joined(say: Parameters<typeof partsOf>[0]): Promise<string> {
  return (await Array.fromAsync(partsOf(say))).join("");
}

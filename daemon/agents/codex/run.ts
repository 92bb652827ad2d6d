import * as z from "zod";
import { type ProviderError, providerFailure } from "../provider-error.ts";
import type { ToolCall } from "../tool-call.ts";
import type { Turn } from "../turn.ts";
import { type Item, item, reportResult, toolUse } from "./items.ts";
import type { Attempt } from "./retry.ts";

const inThread = z.object({ threadId: z.string().nullish() });
const ofTurn = z.object({ turn: z.object({ id: z.string() }) });
const ofItem = z.object({ item });
const delta = z.object({ itemId: z.string(), delta: z.string() });
const turnError = z.object({
  message: z.string(),
  additionalDetails: z.string().nullish(),
  codexErrorInfo: z.unknown().optional(),
});
const retry = z.object({ error: turnError, willRetry: z.boolean() });
const completion = z.object({ turn: z.object({ status: z.string(), error: turnError.nullish() }) });
const counts = z.object({ inputTokens: z.int(), cachedInputTokens: z.int(), outputTokens: z.int() });
const tokenUsage = z.object({ threadId: z.string(), tokenUsage: z.object({ total: counts, last: counts }) });
const httpFailure = z.record(z.string(), z.object({ httpStatusCode: z.int().nullable() }));

const STATUS_OF: Readonly<Record<string, number>> = {
  unauthorized: 401,
  rateLimitExceeded: 429,
  internalServerError: 500,
  serverOverloaded: 503,
};

/** Codex reports each thread's total, again and again, and from before a resume. This finds what is new. */
export class TokenCounter {
  readonly #totals = new Map<string, number>();

  gained(params: unknown): z.infer<typeof counts> | undefined {
    const { threadId, tokenUsage: usage } = tokenUsage.parse(params);
    const known = this.#totals.get(threadId) === usage.total.inputTokens;
    this.#totals.set(threadId, usage.total.inputTokens);
    return known ? undefined : usage.last;
  }
}

/** Turns the notifications of one of Codex's turns into events, and in the end an outcome. */
export class Run {
  readonly turn: Turn;
  /** The tool calls under way. A request for permission names one, and says little of it. */
  readonly calls = new Map<string, ToolCall>();
  readonly ending = Promise.withResolvers<Attempt>();
  /** Codex's own id for the turn, once it has begun. */
  readonly started = Promise.withResolvers<string>();
  /** The turns that its subagents are in, by their threads. */
  readonly subagentTurns = new Map<string, string>();
  hasStarted = false;
  /** Gives the model a text in mid-turn. False if the turn is over. */
  readonly tell: (text: string) => Promise<boolean>;
  readonly #thread: string;
  readonly #unheard: Promise<string>[] = [];
  #lastMessage = "";

  constructor(turn: Turn, thread: string, tell: Run["tell"]) {
    this.tell = tell;
    this.turn = turn;
    this.#thread = thread;
  }

  /** Waits for the answers to its questions, and returns those that came after Codex's turn had ended. */
  async unheardAnswers(): Promise<string> {
    return (await Promise.all(this.#unheard)).join("\n").trim();
  }

  notify(method: string, params: unknown): void {
    // A subagent has a thread of its own. Only its tool calls are shown.
    const thread = inThread.safeParse(params).data?.threadId ?? "";
    const isOwn = thread === this.#thread;
    if (method === "item/started") this.#begun(ofItem.parse(params).item);
    if (method === "item/completed") this.#completed(ofItem.parse(params).item, isOwn);
    if (method === "turn/started" && !isOwn) this.subagentTurns.set(thread, ofTurn.parse(params).turn.id);
    if (method === "turn/completed") this.subagentTurns.delete(thread);
    if (!isOwn) return;
    if (method === "turn/started") {
      this.hasStarted = true;
      this.started.resolve(ofTurn.parse(params).turn.id);
    } else if (method === "item/agentMessage/delta") {
      const { itemId, delta: text } = delta.parse(params);
      this.turn.delta(itemId, text);
    } else if (method === "error") {
      const { error, willRetry } = retry.parse(params);
      if (willRetry) this.turn.retrying(providerError(error));
    } else if (method === "turn/completed") this.ending.resolve(this.#outcome(completion.parse(params).turn));
  }

  #begun(item: Item): void {
    const use = toolUse(item);
    if (!use) return;
    this.calls.set(item.id, use);
    this.turn.toolCall(item.id, use);
  }

  #completed(item: Item, isOwn: boolean): void {
    if (this.calls.delete(item.id)) reportResult(item, this.turn);
    if (isOwn && item.type === "reasoning") this.turn.reasoning(item.summary?.join("\n\n") ?? "");
    if (isOwn && item.type === "agentMessage" && item.text) {
      this.#lastMessage = item.text;
      this.turn.message(item.id, item.text);
    }
    if (isOwn && item.questions?.length) this.#unheard.push(this.#ask(item.id, item.questions));
  }

  async #ask(id: string, questions: NonNullable<Item["questions"]>): Promise<string> {
    const given = await this.turn.askWithoutCall(
      id,
      questions.map(({ title, options }, index) => ({
        id: `q${index + 1}`,
        question: title,
        options: (options ?? []).map((label) => ({ label, description: "" })),
        multiple: false,
      })),
    );
    const text =
      "refusal" in given
        ? given.refusal
        : questions.map(({ title }, index) => `${title}\n${given[index]?.join(", ")}`).join("\n\n");
    // With no one to ask, a model that asks again at each refusal would never let the turn end.
    return (await this.tell(text)) || this.turn.header.approvals === "never" ? "" : text;
  }

  #outcome({ status, error }: z.infer<typeof completion>["turn"]): Attempt {
    if (status === "completed")
      return { outcome: { status: "done", answer: this.turn.header.schema && this.#lastMessage } };
    if (!error) return { outcome: { status: "failed", code: "agent_error", reason: `Codex's turn was ${status}.` } };
    const cause = providerError(error);
    const isBusy = error.codexErrorInfo === "serverOverloaded" || cause.status === 429;
    return { outcome: providerFailure(cause), busy: isBusy ? cause : undefined };
  }
}

function providerError({ message, additionalDetails, codexErrorInfo: kind }: z.infer<typeof turnError>): ProviderError {
  const [http] = Object.values(httpFailure.safeParse(kind).data ?? {});
  return { status: http?.httpStatusCode ?? STATUS_OF[String(kind)], detail: additionalDetails ?? message };
}

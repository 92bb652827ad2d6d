import type { TurnOutcome } from "../../src/protocol/daemon/agents.ts";
import { limits } from "../../src/protocol/limits/index.ts";
import type { RunHeader } from "../../src/protocol/run-header.ts";
import type { Question } from "../../src/protocol/sessions/request.ts";
import type { Usage } from "../../src/protocol/sessions/turn.ts";
import { clip } from "./clip.ts";
import type { Grants } from "./grants.ts";
import { describeProviderError, type ProviderError, providerFailure } from "./provider-error.ts";
import { type Refusal, Requests } from "./requests.ts";
import { type ReadFile, showCall } from "./show-call.ts";
import type { ToolCall } from "./tool-call.ts";
import type { TurnEvent } from "./turn-event.ts";

/** Deltas that come within this time travel as one, so that each token is not a stored event. */
const DELTA_MS = 50;
const DELTA_CHARS = 16_384;
const REASON_BYTES = 2000;

interface Options {
  readonly id: string;
  readonly header: RunHeader;
  readonly grants: Grants;
  readonly read: ReadFile;
  send(report: TurnEvent): void;
}

/** A running turn, as an adapter sees it: what it tells of the agent's work becomes bounded events. */
export class Turn {
  readonly id: string;
  readonly header: RunHeader;
  readonly requests: Requests;
  /** The agent's last message. */
  text: string | undefined;
  usage: Usage | undefined;
  isStopped = false;
  readonly #stop = Promise.withResolvers<TurnOutcome>();
  /** Resolves if it is to end early, with how. */
  readonly stopped = this.#stop.promise;
  readonly #send: Options["send"];
  readonly #openCalls = new Set<string>();
  #delta: { id: string; text: string; timer: NodeJS.Timeout } | undefined;
  /** The message that deltas have begun. */
  #unfinished: { id: string; text: string } | undefined;
  #over = false;

  constructor({ id, header, grants, read, send }: Options) {
    this.id = id;
    this.header = header;
    this.#send = send;
    this.requests = new Requests({ turn: id, header, grants, read, report: (report) => this.#report(report) });
  }

  /** Part of the message that will follow under the same id. */
  delta(id: string, text: string): void {
    if (this.#unfinished?.id !== id) this.#closeUnfinishedMessage();
    this.#unfinished ??= { id, text: "" };
    if (this.#unfinished.text.length < limits.agentMessageBytes) this.#unfinished.text += text;
    this.#delta ??= { id, text: "", timer: setTimeout(() => this.#flush(), DELTA_MS) };
    this.#delta.text += text;
  }

  message(id: string, text: string): void {
    if (this.#unfinished?.id !== id) this.#closeUnfinishedMessage();
    this.#unfinished = undefined;
    const kept = clip(text, limits.agentMessageBytes);
    this.text = kept.text;
    this.#report({ type: "message", id, role: "assistant", ...kept });
  }

  steered(id: string, text: string, images: number): void {
    this.#report({ type: "message", id, role: "user", text, ...(images > 0 && { images }) });
  }

  reasoning(text: string): void {
    if (text) this.#report({ type: "reasoning", ...clip(text, limits.agentMessageBytes) });
  }

  toolCall(call: string, use: ToolCall): void {
    this.#openCalls.add(call);
    this.#report({ type: "tool.call", call, ...showCall(use) });
  }

  toolResult(call: string, output: string, isError: boolean): void {
    if (!this.#openCalls.delete(call)) return;
    const { text, truncated } = clip(output, limits.toolTextBytes);
    this.#report({ type: "tool.result", call, output: text, isError, truncated, ...this.requests.verdictOn(call) });
  }

  /** For questions that an agent reports no tool call for, and that would else be missing from the transcript. */
  async askWithoutCall(id: string, questions: Question[]): Promise<string[][] | Refusal> {
    const call = `question-${id}`;
    const summary = questions.map(({ question }) => question).join(" ");
    this.toolCall(call, { tool: "question", summary, input: { questions } });
    const given = await this.requests.ask(call, questions);
    this.toolResult(call, "refusal" in given ? given.refusal : given.flat().join("\n"), "refusal" in given);
    return given;
  }

  retrying(error: ProviderError): void {
    // A CLI would go on for a while, in the hope of a new key.
    if (error.status === 401) this.stop(providerFailure(error));
    else this.#report({ type: "turn.retrying", reason: clip(describeProviderError(error), REASON_BYTES).text });
  }

  stop(outcome: TurnOutcome = { status: "stopped" }): void {
    this.#stop.resolve(outcome);
    this.isStopped = true;
  }

  /** Adds to the turn's usage. */
  used({ inputTokens, cachedInputTokens, outputTokens, costUsd }: Usage): void {
    const before = this.usage;
    this.usage = {
      inputTokens: inputTokens + (before?.inputTokens ?? 0),
      cachedInputTokens: cachedInputTokens + (before?.cachedInputTokens ?? 0),
      outputTokens: outputTokens + (before?.outputTokens ?? 0),
      ...(costUsd !== undefined && { costUsd: costUsd + (before?.costUsd ?? 0) }),
    };
    this.#report({ type: "turn.usage", usage: this.usage });
  }

  /** Leaves no request waiting and no call without a result. */
  end(wasDone: boolean): void {
    this.#closeUnfinishedMessage();
    this.requests.withdrawAll();
    for (const call of this.#openCalls)
      this.toolResult(call, wasDone ? "It runs on in the background." : "The turn ended before this did.", !wasDone);
    this.#flush();
    this.#over = true;
  }

  /** A cancel, a steer or a retry can leave a message unfinished. Its deltas still get their `message`. */
  #closeUnfinishedMessage(): void {
    if (!this.#unfinished) return;
    const { id, text } = this.#unfinished;
    this.#unfinished = undefined;
    this.#report({ type: "message", id, role: "assistant", ...clip(text, limits.agentMessageBytes), truncated: true });
  }

  #report(report: TurnEvent): void {
    this.#flush();
    if (!this.#over) this.#send(report);
  }

  #flush(): void {
    if (!this.#delta) return;
    const { id, text, timer } = this.#delta;
    this.#delta = undefined;
    clearTimeout(timer);
    for (const [part] of text.matchAll(new RegExp(`.{1,${DELTA_CHARS}}`, "gsu")))
      this.#report({ type: "message.delta", id, text: part });
  }
}

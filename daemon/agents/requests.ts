import { isoTime } from "../../src/protocol/fields.ts";
import { randomId } from "../../src/protocol/ids.ts";
import { limits } from "../../src/protocol/limits/index.ts";
import type { RunHeader } from "../../src/protocol/run-header.ts";
import {
  outcomeOf,
  type Question,
  type RequestAnswer,
  type RequestOutcome,
  type ToolUse,
  type Verdict,
} from "../../src/protocol/sessions/request.ts";
import { type Grants, isGranted, type Scope } from "./grants.ts";
import { type ReadFile, showCall, withReplacedFiles } from "./show-call.ts";
import type { ToolCall } from "./tool-call.ts";
import type { TurnEvent } from "./turn-event.ts";

/** What the agent is told in place of what it asked for. */
export interface Refusal {
  readonly refusal: string;
}

export interface Permission extends ToolCall {
  readonly call?: string | undefined;
  readonly scope: Scope;
}

type Asked =
  | ({ kind: "permission"; call?: string | undefined; sessionScope: string } & ToolUse)
  | { kind: "question"; questions: Question[] };

interface Options {
  readonly turn: string;
  readonly header: RunHeader;
  readonly grants: Grants;
  readonly read: ReadFile;
  report(report: TurnEvent): void;
}

const STOPPED = "The turn was stopped.";
export const NO_ONE_TO_ASK = "No one is here to answer. Decide for yourself, and say what you assumed.";

/** A turn's permissions and questions. They wait in the daemon, so each is answered once even if the object is reset. */
export class Requests {
  readonly #options: Options;
  readonly #waiting = new Map<string, (outcome: RequestOutcome, answer: RequestAnswer) => void>();
  readonly #verdicts = new Map<string | undefined, Verdict>();
  /** Counted, so that a request which is being prepared is withdrawn too. */
  #withdrawals = 0;

  constructor(options: Options) {
    this.#options = options;
  }

  /** Resolves with nothing if the call may go ahead. */
  async permit({ call, scope, ...use }: Permission, signal?: AbortSignal): Promise<Refusal | undefined> {
    const { header, grants, read } = this.#options;
    if (header.approvals === "never" || isGranted(scope, grants)) return undefined;
    const withdrawals = this.#withdrawals;
    const shown = showCall(await withReplacedFiles(use, read));
    if (signal?.aborted || withdrawals !== this.#withdrawals) return { refusal: STOPPED };
    const answer = await this.#open({ kind: "permission", call, sessionScope: scope.label, ...shown }, signal);
    if (answer.decision === "deny") this.#verdicts.set(call, { denial: answer.message ?? "" });
    if (answer.decision !== "allow") return { refusal: answer.message || "The user denied this." };
    if (answer.scope === "session") for (const grant of scope.grants) grants.allow(grant);
    return undefined;
  }

  /** Resolves with the answers to each question, in their order. */
  async ask(call: string, questions: Question[], signal?: AbortSignal): Promise<string[][] | Refusal> {
    if (this.#options.header.approvals === "never") return { refusal: NO_ONE_TO_ASK };
    const { answers, decision, message } = await this.#open({ kind: "question", questions }, signal);
    if (decision === "deny") this.#verdicts.set(call, { denial: message ?? "" });
    if (!answers) return { refusal: message || "The user would rather not answer." };
    const given = questions.map(({ id, question }) => ({ question, answer: [answers[id] ?? []].flat() }));
    this.#verdicts.set(call, { answers: given });
    return given.map(({ answer }) => answer);
  }

  /** What the user said to this call, for its result. Each agent words that in its own way, or not at all. */
  verdictOn(call: string): Verdict | undefined {
    return this.#verdicts.get(call);
  }

  /** False if it is not waiting. */
  answer(id: string, answer: RequestAnswer): boolean {
    const close = this.#waiting.get(id);
    close?.(outcomeOf(answer), answer);
    return close !== undefined;
  }

  withdrawAll(): void {
    this.#withdrawals++;
    for (const close of this.#waiting.values()) close("withdrawn", { message: STOPPED });
  }

  async #open(asked: Asked, signal: AbortSignal | undefined): Promise<RequestAnswer> {
    const { turn, header, report } = this.#options;
    if (this.#waiting.size >= limits.pendingRequests) return { message: "Too many requests are waiting already." };
    if (Buffer.byteLength(JSON.stringify(asked)) > limits.agentMessageBytes)
      return { message: "That is too long to ask." };
    const id = randomId();
    const { promise, resolve } = Promise.withResolvers<RequestAnswer>();
    const close = (outcome: RequestOutcome, answer: RequestAnswer): void => {
      if (!this.#waiting.delete(id)) return;
      clearTimeout(timer);
      report({ type: "request.closed", request: id, outcome });
      resolve(answer);
    };
    const timer = setTimeout(close, header.requestTimeoutMs, "expired", { message: "No one answered in time." });
    signal?.addEventListener("abort", () => close("withdrawn", {}));
    this.#waiting.set(id, close);
    const expiresAt = isoTime(Date.now() + header.requestTimeoutMs);
    report({ type: "request.opened", request: { id, turn, expiresAt, ...asked } });
    return promise;
  }
}

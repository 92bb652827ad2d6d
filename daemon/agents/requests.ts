import { createHash } from "node:crypto";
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
} from "../../src/protocol/sessions/request.ts";
import { clipToolUse } from "./clip.ts";
import type { TurnEvent } from "./turn-event.ts";

/** What the agent is told in place of what it asked for. */
export interface Refusal {
  readonly refusal: string;
}

interface Permission extends ToolUse {
  readonly call?: string | undefined;
  /** For a shell, the command. Allowing it for the session allows no other. */
  readonly command?: string | undefined;
}

type Asked =
  ({ kind: "permission"; call?: string | undefined } & ToolUse) | { kind: "question"; questions: Question[] };

/** What has been allowed for the rest of the session. */
export interface Grants {
  allows(grant: string): boolean;
  allow(grant: string): void;
}

interface Options {
  readonly turn: string;
  readonly header: RunHeader;
  readonly grants: Grants;
  report(report: TurnEvent): void;
}

export const NO_ONE_TO_ASK = "No one is here to answer. Decide for yourself, and say what you assumed.";

/** A turn's permissions and questions. They wait here, so each is answered once whatever becomes of the object. */
export class Requests {
  readonly #options: Options;
  readonly #waiting = new Map<string, (outcome: RequestOutcome, answer: RequestAnswer) => void>();

  constructor(options: Options) {
    this.#options = options;
  }

  /** Resolves with nothing if the call may go ahead. */
  async permit({ call, command, ...use }: Permission, signal?: AbortSignal): Promise<Refusal | undefined> {
    const { header, grants } = this.#options;
    const grant = createHash("sha256")
      .update(JSON.stringify([use.tool, command]))
      .digest("hex");
    if (header.approvals === "never" || grants.allows(grant)) return undefined;
    const { decision, scope, message } = await this.#open({ kind: "permission", call, ...clipToolUse(use) }, signal);
    if (decision !== "allow") return { refusal: message || "The user denied this." };
    if (scope === "session") grants.allow(grant);
    return undefined;
  }

  /** Resolves with the answers to each question, in their order. */
  async ask(questions: Question[], signal?: AbortSignal): Promise<string[][] | Refusal> {
    if (this.#options.header.approvals === "never") return { refusal: NO_ONE_TO_ASK };
    const { answers, message } = await this.#open({ kind: "question", questions }, signal);
    if (!answers) return { refusal: message || "The user would rather not answer." };
    return questions.map(({ id }) => [answers[id] ?? []].flat());
  }

  /** False if it is not waiting. */
  answer(id: string, answer: RequestAnswer): boolean {
    const close = this.#waiting.get(id);
    close?.(outcomeOf(answer), answer);
    return close !== undefined;
  }

  withdrawAll(): void {
    for (const close of this.#waiting.values()) close("withdrawn", { message: "The turn was stopped." });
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

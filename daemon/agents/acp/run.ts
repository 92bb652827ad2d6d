import { randomUUID } from "node:crypto";
import type { RequestPermissionRequest, RequestPermissionResponse, SessionUpdate } from "@agentclientprotocol/sdk";
import { limits } from "../../../src/protocol/limits/index.ts";
import type { Turn } from "../turn.ts";
import type { AcpCli } from "./cli.ts";
import { ToolCalls } from "./tool-calls.ts";

/** Past this, the start and the end of a text are enough: the turn cuts it to its limit anyway. */
const HELD_CHARS = 4 * limits.agentMessageBytes;

/** Translates what an agent says during one turn. */
export class Run {
  /** What the user said with each denial. The protocol cannot carry it, so it goes to the agent as a prompt. */
  readonly denials: string[] = [];
  readonly #turn: Turn;
  readonly #calls: ToolCalls;
  /** The message or the reasoning that is under way. The protocol marks the end of neither. */
  #open: { id: string; kind: string; text: string } | undefined;

  constructor(turn: Turn, cli: AcpCli) {
    this.#turn = turn;
    this.#calls = new ToolCalls(turn, cli);
  }

  update(update: SessionUpdate): void {
    if (update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update") {
      this.endText();
      this.#calls.update(update);
    } else if (update.sessionUpdate === "agent_message_chunk" || update.sessionUpdate === "agent_thought_chunk") {
      const { sessionUpdate, messageId, content } = update;
      if (content.type === "text" && content.text) this.#addText(`${sessionUpdate} ${messageId}`, content.text);
    }
  }

  async permit({ toolCall, options }: RequestPermissionRequest): Promise<RequestPermissionResponse> {
    this.endText();
    const denial = await this.#calls.permit(toolCall);
    if (denial) this.denials.push(`That ${denial.tool} call was not allowed: ${denial.refusal}`);
    // Never "always": Paddock remembers what is allowed for the session, and has told the user what that is.
    const option = options.find(({ kind }) => kind === (denial ? "reject_once" : "allow_once"));
    if (!option || this.#turn.isStopped) return { outcome: { outcome: "cancelled" } };
    return { outcome: { outcome: "selected", optionId: option.optionId } };
  }

  endText(): void {
    const open = this.#open;
    this.#open = undefined;
    if (open?.kind.startsWith("agent_message")) this.#turn.message(open.id, open.text);
    else if (open) this.#turn.reasoning(open.text);
  }

  #addText(kind: string, text: string): void {
    if (this.#open?.kind !== kind) this.endText();
    this.#open ??= { id: randomUUID(), kind, text: "" };
    const all = this.#open.text + text;
    this.#open.text = all.length > HELD_CHARS ? all.slice(0, HELD_CHARS / 4) + all.slice(-HELD_CHARS / 4) : all;
    if (kind.startsWith("agent_message")) this.#turn.delta(this.#open.id, text);
  }
}

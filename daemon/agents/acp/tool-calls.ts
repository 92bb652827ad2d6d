import type { ToolCallContent, ToolCallUpdate } from "@agentclientprotocol/sdk";
import { Changes } from "../../../src/protocol/changes.ts";
import { ONLY_THIS_CALL, type Scope, sameCall, sameCommand, sameFiles } from "../grants.ts";
import type { Refusal } from "../requests.ts";
import type { ToolCall } from "../tool-call.ts";
import type { Turn } from "../turn.ts";
import type { AcpCli, Call } from "./cli.ts";
import { partsOf } from "./parts.ts";

const INPUT_WAIT_MS = 5000;
/** A command with any other field, such as a folder or variables of its own, is not "this command in this folder". */
const PLAIN_COMMAND_FIELDS = new Set(["command", "description", "timeout", "is_background"]);

/** A turn's tool calls. An agent tells of each in pieces, and the turn gets it once, when its input is known. */
export class ToolCalls {
  readonly #turn: Turn;
  readonly #cli: AcpCli;
  readonly #calls = new Map<string, Call>();
  readonly #reported = new Set<string>();
  readonly #changes = new Changes();

  constructor(turn: Turn, cli: AcpCli) {
    this.#turn = turn;
    this.#cli = cli;
  }

  update(update: ToolCallUpdate): void {
    const { toolCallId: id, status } = update;
    const isOver = status === "completed" || status === "failed";
    // What ends a call may replace its title and content with the result's.
    const before = this.#calls.get(id);
    const call = this.#merge(update);
    if (isOver || status === "in_progress")
      this.#report(isOver ? { ...call, content: null, ...before, rawInput: call.rawInput } : call);
    this.#changes.announce();
    if (!isOver) return;
    const { output, failed = false } = this.#cli.describe?.(call, this.#turn.header) ?? {};
    const text = output || textOf(update.content) || (typeof call.rawOutput === "string" ? call.rawOutput : "");
    this.#turn.toolResult(id, text, failed || status === "failed" || this.#turn.isStopped);
    this.#calls.delete(id);
    this.#reported.delete(id);
  }

  /** Resolves with nothing if the call may go ahead. */
  async permit(asked: ToolCallUpdate): Promise<(Refusal & Pick<ToolCall, "tool">) | undefined> {
    const id = asked.toolCallId;
    const isLate = this.#cli.asksBeforeInput === true;
    if (isLate) await this.#changes.until(() => this.#reported.has(id), INPUT_WAIT_MS);
    const told = isLate && this.#reported.has(id) ? this.#calls.get(id) : undefined;
    // Only the request lists every file of an edit.
    const call = told
      ? { ...told, locations: asked.locations ?? [], content: asked.content ?? [] }
      : this.#merge(asked);
    const use = this.#report(call);
    const scope = isLate && !told ? ONLY_THIS_CALL : scopeOf(call, use, this.#turn.header.cwd);
    const denial = await this.#turn.requests.permit({ ...use, call: id, scope });
    return denial && { ...denial, tool: use.tool };
  }

  #merge(update: ToolCallUpdate): Call {
    const given = Object.fromEntries(Object.entries(update).filter(([, value]) => value != null));
    const { toolCallId, title } = update;
    const call = { toolCallId, firstTitle: title ?? "tool", ...this.#calls.get(toolCallId), ...given };
    this.#calls.set(toolCallId, call);
    return call;
  }

  #report(call: Call): ToolCall {
    const described = this.#cli.describe?.(call, this.#turn.header);
    const tool = described?.tool ?? call.name ?? call.kind ?? call.firstTitle;
    const given = described?.input ?? call.rawInput;
    const input = given ?? { title: call.title, content: call.content ?? undefined };
    const parts = partsOf(call, given);
    const paths = call.kind === "execute" ? "" : pathsOf(call).join(", ");
    const use = { tool, input, parts, summary: parts?.command ?? (paths || (call.title ?? tool)) };
    if (!this.#reported.has(call.toolCallId)) this.#turn.toolCall(call.toolCallId, use);
    this.#reported.add(call.toolCallId);
    return use;
  }
}

export function textOf(content: readonly ToolCallContent[] | null | undefined): string {
  const parts = (content ?? []).flatMap((part) => (part.type === "content" ? [part.content] : []));
  return parts.map((part) => (part.type === "text" ? part.text : `[${part.type}]`)).join("\n");
}

function pathsOf({ locations }: Call): string[] {
  return (locations ?? []).map(({ path }) => path);
}

function scopeOf(call: Call, use: ToolCall, cwd: string): Scope {
  const command = use.parts?.command;
  const isPlain = ([field, value]: [string, unknown]): boolean => PLAIN_COMMAND_FIELDS.has(field) || value === cwd;
  if (command && Object.entries(Object(use.input)).every(isPlain)) return sameCommand(use.tool, command, cwd);
  // A patch can delete or move a file too.
  if (call.kind === "edit" && !use.tool.includes("patch")) return sameFiles(use, pathsOf(call));
  // Without its input, a call can be recognised only by its title, which may leave things out.
  return call.rawInput === undefined && !command ? ONLY_THIS_CALL : sameCall(use);
}

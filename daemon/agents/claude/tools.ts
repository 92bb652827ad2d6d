import type { CanUseTool, PermissionResult } from "@anthropic-ai/claude-agent-sdk";
import * as z from "zod";
import { ONLY_THIS_CALL, type Scope, sameCall, sameCommand, sameFiles } from "../grants.ts";
import { NO_ONE_TO_ASK } from "../requests.ts";
import { commandInput, editInput, type Parts, type ToolCall } from "../tool-call.ts";
import type { Turn } from "../turn.ts";

const SUMMARY_FIELDS = ["command", "file_path", "notebook_path", "pattern", "url", "query", "description"];

/** The tools that create or edit one file, and the field that names it. */
const PATH_FIELDS = new Map([
  ["Write", "file_path"],
  ["Edit", "file_path"],
  ["NotebookEdit", "notebook_path"],
]);

const INPUTS = new Map<string, z.ZodType<Parts>>([
  ["Bash", commandInput],
  ["Write", editInput],
  ["Edit", editInput],
]);

const asked = z.array(
  z.object({
    question: z.string(),
    options: z.array(z.object({ label: z.string(), description: z.string().default("") })).default([]),
    multiSelect: z.boolean().default(false),
  }),
);

export function toolUse(tool: string, input: unknown): ToolCall {
  const fields: Record<string, unknown> = Object(input);
  const summary = SUMMARY_FIELDS.map((field) => fields[field]).find((value) => typeof value === "string");
  return { tool, summary: summary ?? tool, input, parts: INPUTS.get(tool)?.safeParse(input).data };
}

function scopeOf(use: ToolCall, input: Record<string, unknown>, cwd: string | undefined): Scope {
  if (use.tool === "Bash") return cwd ? sameCommand(use.tool, String(input.command), cwd) : ONLY_THIS_CALL;
  const field = PATH_FIELDS.get(use.tool);
  const path = field && input[field];
  return typeof path === "string" ? sameFiles(use, [path]) : sameCall(use);
}

/** Claude asks for permission and asks its questions in the same way. `cwd` is the folder that the call would run in. */
export async function decide(
  turn: Turn | undefined,
  cwd: string | undefined,
  ...[tool, input, { signal, toolUseID }]: Parameters<CanUseTool>
): Promise<PermissionResult> {
  if (!turn) return { behavior: "deny", message: NO_ONE_TO_ASK };
  if (tool !== "AskUserQuestion") {
    const use = toolUse(tool, input);
    const scope = scopeOf(use, input, cwd);
    const denial = await turn.requests.permit({ ...use, call: toolUseID, scope }, signal);
    return denial ? { behavior: "deny", message: denial.refusal } : { behavior: "allow", updatedInput: input };
  }
  const questions = asked.parse(input.questions).map(({ question, options, multiSelect }, index) => ({
    id: `q${index + 1}`,
    question,
    options,
    multiple: multiSelect,
  }));
  const given = await turn.requests.ask(toolUseID, questions, signal);
  if ("refusal" in given) return { behavior: "deny", message: given.refusal };
  const answers = Object.fromEntries(questions.map(({ question }, index) => [question, given[index]?.join(", ")]));
  return { behavior: "allow", updatedInput: { ...input, answers } };
}

import * as z from "zod";
import { id, timestamp } from "../fields.ts";
import { visible } from "../plain-text.ts";
import { plural } from "../quantities.ts";
import { settingSized } from "./session.ts";

const question = z.object({
  id: z.string(),
  question: z.string(),
  options: z.array(z.object({ label: z.string(), description: z.string() })).describe("Any other text will also do."),
  multiple: z.boolean(),
});
export type Question = z.infer<typeof question>;

const fileEdit = z.object({
  path: z.string(),
  patch: z.string().describe("The hunks of a unified diff."),
  excerpt: z.boolean().optional().describe("It compares a part of the file, so its line numbers mean nothing."),
  note: z.string().optional().describe("What the hunks do not show, such as that the file is deleted or moved."),
});
export type FileEdit = z.infer<typeof fileEdit>;

const effect = z
  .object({
    command: z.string().optional(),
    edits: z.array(fileEdit).optional(),
    rest: z.record(z.string(), z.unknown()).describe("The fields of the input that neither of those shows."),
    truncated: z.boolean().optional(),
  })
  .meta({ id: "ToolEffect" });
export type Effect = z.infer<typeof effect>;

export const toolUse = z.object({
  tool: z.string().describe("The agent's own name for it."),
  summary: z.string().describe("The command, the path or the like, to show in one line."),
  input: z.unknown(),
  truncated: z.boolean().optional().describe("Of `input`."),
  effect: effect.optional().describe("For a command or an edit: what it does, in one form for every agent."),
});
export type ToolUse = z.infer<typeof toolUse>;

/** Completes "The agent asks to". */
export function intentOf({ tool, effect }: ToolUse): string {
  if (effect?.edits) return `change ${plural(effect.edits.length, "file")}`;
  return effect ? "run a command" : `use ${visible(tool)}`;
}

/** Whether what is shown of a call lacks a part. That is its effect if it has one, and else its input. */
export function isShownInPart({ effect, truncated }: ToolUse): boolean {
  return (effect ? effect.truncated : truncated) === true;
}

/** A field a line, with text as it is, since that is hard to read as JSON. */
export function describeFields(input: unknown): string {
  const show = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value, null, 2));
  if (typeof input !== "object") return input === undefined ? "" : show(input);
  const fields = Object.entries(input ?? {}).filter(([, value]) => value !== null);
  return fields.map(([name, value]) => `${name}: ${show(value)}`.replaceAll("\n", "\n  ")).join("\n");
}

const waiting = { id, turn: id, expiresAt: timestamp };

export const agentRequest = z
  .discriminatedUnion("kind", [
    toolUse.extend({
      ...waiting,
      kind: z.literal("permission"),
      call: z.string().optional(),
      sessionScope: z
        .string()
        .describe('What `scope: "session"` would allow from now on, such as "exactly this command in /workspace".'),
    }),
    z.object({ ...waiting, kind: z.literal("question"), questions: z.array(question) }),
  ])
  .meta({ id: "AgentRequest" });
export type AgentRequest = z.infer<typeof agentRequest>;

export const requestAnswer = z.strictObject({
  decision: z.enum(["allow", "deny"]).optional().describe("For a permission. A question can be denied too."),
  scope: z
    .enum(["once", "session"])
    .optional()
    .describe("`session` also allows what the request's `sessionScope` says, from now on."),
  message: z.string().check(settingSized()).optional().describe("What the agent is told with a denial."),
  answers: z
    .record(z.string(), z.union([z.string(), z.array(z.string())]))
    .check(settingSized())
    .optional()
    .describe("By each question's `id`, or its text."),
});
export type RequestAnswer = z.infer<typeof requestAnswer>;

/** What the user said to a tool call that had to ask. */
export const verdict = z.object({
  denial: z.string().optional().describe("Present if the user denied the call: their reason, which may be empty."),
  answers: z
    .array(z.object({ question: z.string(), answer: z.array(z.string()) }))
    .optional()
    .describe("Present if the call asked questions, and the user answered."),
});
export type Verdict = z.infer<typeof verdict>;

export const requestOutcome = z.enum(["allowed", "denied", "answered", "expired", "withdrawn"]);
export type RequestOutcome = z.infer<typeof requestOutcome>;

export function outcomeOf({ decision, answers }: RequestAnswer): "allowed" | "denied" | "answered" {
  if (answers) return "answered";
  return decision === "allow" ? "allowed" : "denied";
}

import * as z from "zod";
import { type Change, commandInput, type ToolCall } from "../tool-call.ts";
import type { Turn } from "../turn.ts";

/** The fields that we read, of every kind of item. */
export const item = z.looseObject({
  type: z.string(),
  id: z.string(),
  status: z.string().nullish(),
  text: z.string().nullish(),
  summary: z.array(z.string()).nullish(),
  questions: z.array(z.object({ title: z.string(), options: z.array(z.string()).nullish() })).nullish(),
  command: z.string().nullish(),
  aggregatedOutput: z.string().nullish(),
  changes: z.array(z.looseObject({ path: z.string() })).nullish(),
  server: z.string().nullish(),
  tool: z.string().nullish(),
  error: z.object({ message: z.string() }).nullish(),
});
export type Item = z.infer<typeof item>;

const mcpResult = z.object({ content: z.array(z.object({ type: z.string(), text: z.string().optional() })) });

/** Its `diff` is the whole text of a file that it adds or deletes. */
const fileChange = z
  .object({
    path: z.string(),
    kind: z.object({ type: z.enum(["add", "delete", "update"]), move_path: z.string().nullish() }),
    diff: z.string(),
  })
  .transform(({ path, kind: { type, move_path }, diff }): Change => {
    if (type === "add") return { path, after: diff };
    if (type === "delete") return { path, before: diff, after: "", note: "Deletes the file" };
    if (!move_path) return { path, patch: diff };
    return { path, patch: diff.replace(/\n\nMoved to: .*$/, ""), note: `Moves the file to ${move_path}` };
  });
const patchParts = z.array(fileChange).transform((changes) => ({ changes, rest: {} }));

export function shellCall(command: string | null | undefined, cwd: unknown): ToolCall {
  const input = { command, cwd };
  return { tool: "shell", summary: command ?? "", input, parts: commandInput.safeParse(input).data };
}

/** Undefined for an item that is no tool call. */
export function toolUse(item: Item): ToolCall | undefined {
  const { type, command, changes, server, tool } = item;
  switch (type) {
    case "commandExecution":
      return shellCall(command, item.cwd);
    case "fileChange": {
      const summary = changes?.map(({ path }) => path).join(", ") ?? "";
      return { tool: "apply_patch", summary, input: { changes }, parts: patchParts.safeParse(changes).data };
    }
    case "mcpToolCall":
      return { tool: `mcp__${server}__${tool}`, summary: String(tool), input: item.arguments };
    case "collabAgentToolCall":
      return { tool: String(tool), summary: String(tool), input: { prompt: item.prompt } };
    case "webSearch":
      return { tool: "web_search", summary: String(item.query), input: { query: item.query } };
    case "imageView":
      return { tool: "view_image", summary: String(item.path), input: { path: item.path } };
    default:
      return undefined;
  }
}

export function reportResult(item: Item, turn: Turn): void {
  const parts = mcpResult.safeParse(item.result).data?.content.map(({ type, text }) => text ?? `[${type}]`);
  const output = item.error?.message ?? item.aggregatedOutput ?? parts?.join("\n") ?? "";
  turn.toolResult(item.id, output, item.status === "failed" || item.status === "declined");
}

import * as z from "zod";
import type { ToolUse } from "../../src/protocol/sessions/request.ts";

/** What a call does to one file, as its agent tells it. */
export type Change = { readonly path: string; readonly note?: string | undefined } & (
  | { readonly patch: string }
  /** Without `before`, the file is written whole, over whatever it holds. */
  | { readonly before?: string; readonly after: string; readonly excerpt?: true }
);

/** A call's input, taken apart. What is neither its command nor a change is in `rest`, so nothing goes unshown. */
export interface Parts {
  readonly command?: string;
  readonly changes?: readonly Change[];
  readonly rest: object;
}

/** A tool call as an adapter reports it, at any size. */
export interface ToolCall extends Pick<ToolUse, "tool" | "summary" | "input"> {
  readonly parts?: Parts | undefined;
}

/** The input of a shell tool. */
export const commandInput = z
  .looseObject({ command: z.string() })
  .transform(({ command, ...rest }): Parts => ({ command, rest }));

const write = z
  .looseObject({ file_path: z.string(), content: z.string() })
  .transform(({ file_path: path, content: after, ...rest }): Parts => ({ changes: [{ path, after }], rest }));

const replacement = z
  .looseObject({
    file_path: z.string(),
    old_string: z.string(),
    new_string: z.string(),
    replace_all: z.boolean().optional(),
  })
  .transform(({ file_path: path, old_string: before, new_string: after, replace_all, ...rest }): Parts => {
    const note = replace_all ? "Everywhere that this text occurs" : undefined;
    return { changes: [{ path, before, after, excerpt: true, note }], rest };
  });

/** The input of Claude Code's tools that write or edit a file, which most other agents have copied. */
export const editInput = z.union([replacement, write]);

import * as z from "zod";
import type { ToolUse } from "../../protocol/sessions/request.ts";

/** What a tool call does to one file: its text or a part of it before and after, or a patch's hunks. */
export type Edit = { readonly path: string; readonly note?: string | undefined } & (
  | { readonly before: string | undefined; readonly after: string }
  | { readonly patch: string }
);

/** A call's input, taken apart. What is neither its command nor an edit is in `rest`, so nothing goes unshown. */
interface Parts {
  readonly command?: string;
  readonly edits?: Edit[];
  readonly rest: unknown;
}

const command = z.looseObject({ command: z.string() }).transform(({ command, ...rest }) => ({ command, rest }));

const claudeWrite = z
  .looseObject({ file_path: z.string(), content: z.string() })
  .transform(({ file_path: path, content: after, ...rest }) => ({ edits: [{ path, before: undefined, after }], rest }));

const claudeEdit = z
  .looseObject({
    file_path: z.string(),
    old_string: z.string(),
    new_string: z.string(),
    replace_all: z.boolean().optional(),
  })
  .transform(({ file_path: path, old_string: before, new_string: after, replace_all, ...rest }) => ({
    edits: [{ path, before, after, note: replace_all ? "Everywhere that this text occurs" : undefined }],
    rest,
  }));

/** Codex's `diff` is the whole text of a file that it adds or deletes. */
const codexChange = z
  .object({
    path: z.string(),
    kind: z.object({ type: z.enum(["add", "delete", "update"]), move_path: z.string().nullish() }),
    diff: z.string(),
  })
  .transform(({ path, kind: { type, move_path }, diff }): Edit => {
    if (type === "add") return { path, before: undefined, after: diff };
    if (type === "delete") return { path, before: diff, after: "", note: "Deletes the file" };
    if (!move_path) return { path, patch: diff };
    return { path, patch: diff.replace(/\n\nMoved to: .*$/, ""), note: `Moves the file to ${move_path}` };
  });

const codexPatch = z
  .looseObject({ changes: z.array(codexChange) })
  .transform(({ changes: edits, ...rest }) => ({ edits, rest }));

const READERS = new Map<string, z.ZodType<Parts>>([
  ["Bash", command],
  ["shell", command],
  ["Write", claudeWrite],
  ["Edit", claudeEdit],
  ["apply_patch", codexPatch],
]);

export function partsOf({ tool, input }: ToolUse): Parts {
  return READERS.get(tool)?.safeParse(input).data ?? { rest: input };
}

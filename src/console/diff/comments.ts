import { useMemo } from "preact/hooks";
import * as z from "zod";
import { visible } from "../../protocol/plain-text.ts";
import { useKept } from "./kept.ts";

const QUOTED_CHARS = 200;

const lineComment = z.object({
  /** The id of the file as it was when the comment was written. */
  file: z.string(),
  path: z.string(),
  side: z.enum(["old", "new"]),
  line: z.int(),
  /** The start of that line. */
  code: z.string(),
  text: z.string(),
});
export type LineComment = z.infer<typeof lineComment>;

export interface Comments {
  readonly list: readonly LineComment[];
  /** Those that are not blank. */
  readonly written: readonly LineComment[];
  /** New with each edit, so that the same comments sent twice act once, even across a reload. */
  readonly idempotencyKey: string;
  set(list: readonly LineComment[]): void;
}

/** Comments on a diff's lines, which the browser keeps until they are sent. */
export function useComments(name: string): Comments {
  const [kept, keep, idempotencyKey] = useKept(`comments.${name}`);
  const list = useMemo(() => kept.flatMap((each) => lineComment.safeParse(JSON.parse(each)).data ?? []), [kept]);
  return {
    list,
    idempotencyKey,
    written: list.filter(({ text }) => text.trim()),
    set: (next) => keep(next.map((each) => JSON.stringify({ ...each, code: each.code.slice(0, QUOTED_CHARS) }))),
  };
}

/** The comments as one message to the agent. */
export function asFollowUp(comments: readonly LineComment[]): string {
  const inOrder = comments.toSorted((a, b) => a.path.localeCompare(b.path) || a.line - b.line);
  const each = inOrder.map(({ path, side, line, code, text }) => {
    const place = `${JSON.stringify(path)}, line ${line}${side === "old" ? " before your change" : ""}`;
    return `${place}:\n> ${visible(code.toWellFormed())}\n\n${text.trim()}`;
  });
  return ["Address these comments on your diff.", ...each].join("\n\n");
}

import * as z from "zod";
import { limits } from "./limits/index.ts";

const QUOTED_PATHS = 10;

/** A git operation that was begun and not completed. The files may hold conflict markers, or half of a history. */
export const unfinished = z.object({
  operation: z
    .enum(["merge", "rebase", "cherry-pick", "revert", "am", "bisect"])
    .nullable()
    .describe("Null if only conflicts are left, as after `git stash pop`."),
  unmerged: z.array(z.string()).max(limits.statusPaths).describe("The paths whose conflicts are not resolved."),
});
export type Unfinished = z.infer<typeof unfinished>;

/** Says what is unfinished and how to go on, for the error of whatever refuses to deliver the work. */
export function describeUnfinished({ operation, unmerged }: Unfinished): string {
  const paths = unmerged.slice(0, QUOTED_PATHS).join(", ") + (unmerged.length > QUOTED_PATHS ? " and more" : "");
  if (!operation)
    return `There are unresolved conflicts in ${paths}. The work is kept: resolve them, then git add them.`;
  const conflicts = paths ? `, with unresolved conflicts in ${paths}` : "";
  const way = operation === "bisect" ? "end it with git bisect reset" : `complete it, or run git ${operation} --abort`;
  return `A git ${operation} is unfinished${conflicts}. The work is kept: ${way}.`;
}

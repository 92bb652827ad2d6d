import * as z from "zod";
import { limits } from "./limits/index.ts";

const LISTED_PATHS = 10;

/** A git operation that was begun and not completed. The files may hold conflict markers, or half of a history. */
export const unfinished = z.object({
  operation: z
    .enum(["merge", "rebase", "cherry-pick", "revert", "am", "bisect"])
    .nullable()
    .describe("Null if only conflicts are left, as after `git stash pop` or `git reset`."),
  unmerged: z.array(z.string()).max(limits.statusPaths).describe("The paths whose conflicts are not resolved."),
});
export type Unfinished = z.infer<typeof unfinished>;

/** The message for a commit, a push or a delivery that is refused: what is unfinished, and how to go on. */
export function describeUnfinished({ operation, unmerged }: Unfinished): string {
  const paths = listPaths(unmerged);
  if (!operation) {
    const asText = "If markers are a file's own text, give it the attribute conflict-marker-size=32 in .gitattributes.";
    return `These files are unmerged, or still have conflict markers: ${paths}. The work is kept: resolve them, then git add them. ${asText}`;
  }
  const conflicts = paths ? `, with unresolved conflicts in ${paths}` : "";
  const advice =
    operation === "bisect" ? "end it with git bisect reset" : `complete it, or run git ${operation} --abort`;
  return `A git ${operation} is unfinished${conflicts}. The work is kept: ${advice}.`;
}

/** Why a checkout's changes may not be applied or pushed, if there is a reason. */
export function problemIn(status: {
  unfinished: Unfinished | null;
  unreadable: readonly string[];
}): string | undefined {
  if (status.unfinished) return describeUnfinished(status.unfinished);
  if (status.unreadable.length === 0) return undefined;
  return `The diff lacks what cannot be read: ${listPaths(status.unreadable)}. Make that readable in the sandbox, or delete it.`;
}

function listPaths(paths: readonly string[]): string {
  return paths.slice(0, LISTED_PATHS).join(", ") + (paths.length > LISTED_PATHS ? " and more" : "");
}

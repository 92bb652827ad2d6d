import type { JSX } from "preact";
import type { ChangedFile } from "../../protocol/api/diff-files.ts";

export function Tally({ additions, deletions }: Pick<ChangedFile, "additions" | "deletions">): JSX.Element {
  if (additions === null) return <span class="tally">binary</span>;
  return (
    <span class="tally">
      <span class="added">+{additions.toLocaleString("en")}</span>{" "}
      <span class="removed">−{deletions?.toLocaleString("en")}</span>
    </span>
  );
}

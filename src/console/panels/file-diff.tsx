import type { StructuredPatchHunk } from "diff";
import type { JSX } from "preact";
import type { ChangedFile } from "../../protocol/api/git.ts";
import { visible } from "../../protocol/plain-text.ts";
import { Disclosure } from "../ui/disclosure.tsx";

const OPEN_LINES = 400;

export function Tally({ additions, deletions }: Pick<ChangedFile, "additions" | "deletions">): JSX.Element {
  if (additions === null) return <span class="tally">binary</span>;
  return (
    <span class="tally">
      <span class="added">+{additions}</span> <span class="removed">−{deletions}</span>
    </span>
  );
}

interface Props {
  readonly file: ChangedFile;
  readonly hunks: StructuredPatchHunk[];
  /** It is near enough to the top to start open. */
  readonly early: boolean;
}

export function FileDiff({ file, hunks, early }: Props): JSX.Element {
  const { path, from, change, additions, deletions } = file;
  const summary = (
    <>
      <code class="clip">{visible(from ? `${from} → ${path}` : path)}</code>
      <small class="grow">{change !== "modified" && change}</small>
      <Tally {...file} />
    </>
  );
  return (
    <Disclosure
      class="card file-diff"
      summary={summary}
      startOpen={early && (additions ?? 0) + (deletions ?? 0) < OPEN_LINES}
    >
      {() =>
        hunks.length === 0 ? (
          <small>No lines to show.</small>
        ) : (
          <table>
            {hunks.map((hunk, index) => (
              <Hunk key={index} {...hunk} />
            ))}
          </table>
        )
      }
    </Disclosure>
  );
}

export function Hunk({ oldStart, newStart, lines }: StructuredPatchHunk): JSX.Element {
  let [before, after] = [oldStart, newStart];
  return (
    <tbody>
      {lines.map((line, index) => {
        const [sign = " "] = line;
        return (
          <tr key={index} class={{ "+": "addition", "-": "deletion", "\\": "remark" }[sign]}>
            <td>{" -".includes(sign) && before++}</td>
            <td>{" +".includes(sign) && after++}</td>
            <td>{sign}</td>
            <td>{visible(line.slice(1).replace(/\r$/, ""))}</td>
          </tr>
        );
      })}
    </tbody>
  );
}

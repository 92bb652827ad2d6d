import { type ComponentChildren, Fragment, type JSX } from "preact";
import type { Line } from "../patch/hunks.ts";
import { type Pair, pairsOf, usePainting } from "./painting.ts";
import { Code } from "./text.tsx";

type Side = "old" | "new";
export type Layout = "unified" | "split";

const SIDES = ["old", "new"] as const;
const SIGNS = { same: "", addition: "+", deletion: "−" };

/** How a reader writes on lines. */
export interface Margin {
  start(side: Side, line: Line): void;
  /** What has been written on the line. */
  under(side: Side, line: Line): ComponentChildren[];
}

interface Props {
  readonly path: string;
  /** They follow one another in the file. */
  readonly lines: readonly Line[];
  readonly layout?: Layout;
  /** Not marked, as every line of the file has it. */
  readonly usualEnding?: Line["ending"];
  readonly margin?: Margin | undefined;
}

/** The body of a table of the class `lines`. */
export function Lines({ path, lines, layout = "unified", usualEnding = "LF", margin }: Props): JSX.Element {
  const spansOf = usePainting(path, lines);

  const number = (side: Side, line: Line | undefined): JSX.Element => (
    <td class={`line-number ${line?.kind ?? "absent"}`}>
      {margin && line?.[side] ? (
        <button
          type="button"
          aria-label={`Comment on ${side} line ${line[side]}`}
          tabIndex={line === lines[0] && (side === "new" || !line.new) ? 0 : -1}
          onKeyDown={moveByArrows}
          onClick={() => margin.start(side, line)}
        >
          {line[side]}
        </button>
      ) : (
        line?.[side]
      )}
    </td>
  );
  const code = (line: Line | undefined): JSX.Element => (
    <td class={`line-text ${line?.kind ?? "absent"}`} data-sign={line && SIGNS[line.kind]}>
      {line && <Code text={line.text} spans={spansOf(line)} />}
      {line && line.ending !== usualEnding && (line.ending !== "LF" || usualEnding === "none") && (
        <span class="ending">{line.ending === "none" ? "no newline at the end" : line.ending}</span>
      )}
    </td>
  );

  const rows = layout === "split" ? pairsOf(lines) : lines.map((line): Pair => [line, line]);
  return (
    <tbody>
      {rows.map((pair, index) => {
        const [before, after] = pair;
        const written = SIDES.flatMap((side, at) => (pair[at] && margin?.under(side, pair[at])) ?? []);
        return (
          <Fragment key={index}>
            <tr>
              {number("old", before)}
              {layout === "split" && code(before)}
              {number("new", after)}
              {code(after)}
            </tr>
            {written.length > 0 && (
              <tr>
                <td colSpan={layout === "split" ? 4 : 3}>{written}</td>
              </tr>
            )}
          </Fragment>
        );
      })}
    </tbody>
  );
}

/** Tab stops once in each run of lines, and the arrow keys go from row to row, or across one. */
function moveByArrows(event: KeyboardEvent & { currentTarget: HTMLButtonElement }): void {
  const { key, currentTarget: from } = event;
  if (!key.startsWith("Arrow")) return;
  event.preventDefault();
  const all = [...(from.closest("table")?.querySelectorAll<HTMLElement>(".line-number button") ?? [])];
  if (key === "ArrowUp" || key === "ArrowLeft") all.reverse();
  const isAcross = key === "ArrowLeft" || key === "ArrowRight";
  const ahead = all.slice(all.indexOf(from) + 1);
  ahead.find((each) => isAcross || each.closest("tr") !== from.closest("tr"))?.focus();
}

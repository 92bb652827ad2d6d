import { Fragment, type JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { DiffFile } from "../../protocol/api/diff-files.ts";
import { limits } from "../../protocol/limits/index.ts";
import { plural, size } from "../../protocol/quantities.ts";
import { Button } from "../ui/button.tsx";
import { Loaded, Notice, Problem } from "../ui/states.tsx";
import { CommentBox, marginOf } from "./comment-box.tsx";
import type { Comments, LineComment } from "./comments.ts";
import { isEdit, LINK, remarksOn, sharedEnding } from "./facts.ts";
import { type Layout, Lines } from "./lines/lines.tsx";
import { Code } from "./lines/text.tsx";
import { type Block, blocksOf, type Revealed } from "./patch/context.ts";
import { hunksOf, linesOf, textOf } from "./patch/hunks.ts";
import { type DiffSource, usePatch } from "./source.ts";

const PAGE_LINES = 1500;
const STEP_LINES = 20;
const LF = 0x0a;

export interface FileProps {
  readonly source: DiffSource;
  readonly file: DiffFile;
  readonly layout: Layout;
  readonly comments: Comments | undefined;
}

/** How much of a file the reader has asked for. Its card keeps this while the file is off the screen. */
interface Reading {
  readonly revealed: Revealed;
  readonly maxLines: number;
}
export const UNREAD: Reading = { revealed: {}, maxLines: PAGE_LINES };

interface Props extends FileProps {
  /** The room that it takes while it loads. */
  readonly height: number;
  readonly reading: Reading;
  setReading(reading: Reading): void;
}

export function FileText(props: Props): JSX.Element {
  const patch = usePatch(props.source, props.file);
  return (
    <div style={{ minHeight: patch.data || patch.error ? "" : `${props.height}px` }}>
      <Loaded query={patch}>{(bytes) => <Table {...props} patch={bytes} />}</Loaded>
    </div>
  );
}

function Table({
  source,
  file,
  patch,
  comments,
  reading,
  setReading,
  ...props
}: Props & { patch: Uint8Array }): JSX.Element {
  const { revealed, maxLines } = reading;
  const layout = isEdit(file) ? props.layout : "unified";
  const originalPatch = usePatch(source, file, { original: true, enabled: Object.keys(revealed).length > 0 });
  const original = useMemo(
    () => originalPatch.data && hunksOf(textOf(originalPatch.data)).flatMap(linesOf),
    [originalPatch.data],
  );
  // The last line of a cut patch is not whole, and must not pass for a line.
  const whole = (): Uint8Array => (file.truncated ? patch.subarray(0, patch.lastIndexOf(LF) + 1) : patch);
  const hunks = useMemo(() => hunksOf(textOf(whole())), [patch]);
  const { blocks, left, remarks, usualEnding } = useMemo(() => {
    const isOriginalCut = originalPatch.data?.length === limits.diffTextBytes;
    // The last line of a cut file is not whole, and the file's end is not known.
    const known = isOriginalCut ? original?.slice(0, -1) : original;
    const all = blocksOf(hunks, {
      original: known,
      revealed,
      mayGoOn: isEdit(file) && !file.truncated && !isOriginalCut,
    });
    const lines = all.flatMap((block) => block.lines);
    const page = { blocks: firstLines(all, maxLines), left: lines.length - maxLines };
    const cut = isOriginalCut ? ["This file is too large to show all of its unchanged lines."] : [];
    // A link's content is its target, which no newline follows.
    const usualEnding = file.newMode === LINK ? "none" : (sharedEnding(lines) ?? "LF");
    return { ...page, remarks: [...remarksOn(lines), ...cut], usualEnding };
  }, [hunks, original, revealed, maxLines]);

  function reveal(gap: number, end: "first" | "last", count: number): void {
    const { first = 0, last = 0 } = revealed[gap] ?? {};
    const more = end === "first" ? { first: first + count, last } : { first, last: last + count };
    // The page grows by as much, or unchanged lines would push changed ones off it.
    const room = gap < hunks.length ? count : 0;
    setReading({ revealed: { ...revealed, [gap]: more }, maxLines: maxLines + room });
    if (originalPatch.error) originalPatch.refetch();
  }

  const gapRow = ({ gap, hidden, heading = "", lines }: Block): JSX.Element => (
    <tbody class="gap">
      <tr>
        <td colSpan={layout === "split" ? 4 : 3}>
          {hidden > STEP_LINES && gap > 0 && (
            <button
              type="button"
              aria-label={`Show the next ${STEP_LINES} lines`}
              onClick={() => reveal(gap, "first", STEP_LINES)}
            >
              ↓ {STEP_LINES}
            </button>
          )}
          {hidden > STEP_LINES && lines.length > 0 && (
            <button
              type="button"
              aria-label={`Show the previous ${STEP_LINES} lines`}
              onClick={() => reveal(gap, "last", STEP_LINES)}
            >
              ↑ {STEP_LINES}
            </button>
          )}
          <button
            type="button"
            onClick={() => reveal(gap, "first", gap < hunks.length ? Math.min(hidden, PAGE_LINES) : hidden)}
          >
            {gap < hunks.length ? wordsToReveal(hidden) : "Show the rest"}
          </button>
          <Code text={heading} />
        </td>
      </tr>
    </tbody>
  );

  const margin = comments && marginOf(file, comments);
  const isShown = ({ side, line }: LineComment): boolean =>
    blocks.some(({ lines }) => lines.some((each) => each[side] === line));
  const onHiddenLines = comments?.list.filter((each) => each.file === file.id && !isShown(each)) ?? [];
  const shown = size(limits.diffTextBytes);
  return (
    <>
      {file.truncated && (
        <Notice tone="warn">
          This file's diff is cut after {shown} of {size(file.bytes)}. The patch has all of it.
        </Notice>
      )}
      {remarks.length > 0 && <Notice tone="warn">{remarks.join(" ")}</Notice>}
      {usualEnding === "CRLF" && <Notice tone="idle">These lines end in CRLF.</Notice>}
      <Problem error={originalPatch.error} />
      <table class={`lines ${layout}`}>
        {blocks.map((block) => (
          <Fragment key={`${block.gap}.${block.hidden > 0}`}>
            {block.hidden > 0 && gapRow(block)}
            <Lines path={file.path} lines={block.lines} {...{ layout, usualEnding, margin }} />
          </Fragment>
        ))}
      </table>
      {comments &&
        onHiddenLines.map((comment) => (
          <CommentBox key={comment.side + comment.line} {...{ comment, comments }} isAdrift />
        ))}
      {left > 0 && (
        <div class="more">
          <Button onClick={() => setReading({ ...reading, maxLines: maxLines + PAGE_LINES })}>
            Show more ({plural(left, "line")} left)
          </Button>
        </div>
      )}
    </>
  );
}

function wordsToReveal(hidden: number): string {
  return `Show ${hidden > PAGE_LINES ? `${PAGE_LINES.toLocaleString("en")} of ` : ""}${plural(hidden, "unchanged line")}`;
}

function firstLines(blocks: Block[], count: number): Block[] {
  let room = count;
  return blocks.flatMap((block) => {
    const kept = room > 0 ? { ...block, lines: block.lines.slice(0, room) } : [];
    room -= block.lines.length;
    return kept;
  });
}

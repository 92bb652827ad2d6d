import { type Hunk, type Line, linesOf } from "./hunks.ts";

/** The lines that git puts around a change. With fewer after it, the file ends there. */
const CONTEXT_LINES = 3;

/** Lines that follow one another, and how many before them are not shown. */
export interface Block {
  /** The number of the hunk that the hidden lines come before. */
  readonly gap: number;
  /** Infinity at the end of a file whose length is not known yet. */
  readonly hidden: number;
  readonly heading?: string | undefined;
  readonly lines: Line[];
}

/** By gap, how many of its first and last lines the reader has asked for. */
export type Revealed = Readonly<Record<number, { readonly first: number; readonly last: number }>>;

interface Surroundings {
  /** The file as it was. */
  readonly original?: Line[] | undefined;
  readonly revealed?: Revealed;
  /** Unchanged lines may follow the last hunk. */
  readonly mayGoOn?: boolean;
}

/** Lays out the hunks with the unchanged lines that have been revealed between them. */
export function blocksOf(hunks: Hunk[], { original, revealed = {}, mayGoOn = false }: Surroundings = {}): Block[] {
  const blocks: Block[] = [];
  let [nextOld, nextNew] = [1, 1];

  function add(gap: number, gapEnd: number, lines: Line[], heading?: string): void {
    const size = Math.max(0, gapEnd - nextOld);
    const unchanged = (from: number, count: number): Line[] =>
      (original?.slice(from - 1, from - 1 + count) ?? []).map((line, index) => {
        return { ...line, kind: "same", old: from + index, new: from + index + nextNew - nextOld };
      });
    const wanted = original && gapEnd <= original.length + 1 ? revealed[gap] : undefined;
    const first = Math.min(wanted?.first ?? 0, size);
    const last = Math.min(wanted?.last ?? 0, size - first);
    const [upper, lower] = [unchanged(nextOld, first), [...unchanged(gapEnd - last, last), ...lines]];
    const hidden = size - first - last;
    const previous = blocks.pop() ?? { gap, hidden: 0, lines: [] };
    blocks.push({ ...previous, lines: previous.lines.concat(upper, hidden > 0 ? [] : lower) });
    if (hidden > 0) blocks.push({ gap, hidden, heading: last > 0 ? undefined : heading, lines: lower });
  }

  for (const [gap, hunk] of hunks.entries()) {
    const lines = linesOf(hunk);
    add(gap, hunk.oldStart, lines, hunk.heading);
    nextOld = hunk.oldStart + lines.filter((line) => line.old).length;
    nextNew = hunk.newStart + lines.filter((line) => line.new).length;
  }
  const endsInContext = hunks
    .at(-1)
    ?.lines.slice(-CONTEXT_LINES)
    .every((line) => line.startsWith(" "));
  if (mayGoOn && endsInContext) add(hunks.length, (original?.length ?? Number.POSITIVE_INFINITY) + 1, []);
  return blocks.filter(({ hidden, lines }) => hidden > 0 || lines.length > 0);
}

import { diffWordsWithSpace } from "diff";
import { useEffect, useMemo, useState } from "preact/hooks";
import type { Line } from "../patch/hunks.ts";
import { coloursOf, type Span } from "./colouring.ts";

const COMPARED_LINE_CHARS = 2000;
const WORD_EDITS = 60;
/** Lines that share less than this were rewritten, and marking their words would be noise. */
const SHARED_PART = 0.4;

export type Pair = readonly [Line | undefined, Line | undefined];

/** Sets each run of deleted lines beside the added lines that follow it. An unchanged line is on both sides. */
export function pairsOf(lines: readonly Line[]): Pair[] {
  const pairs: [Line | undefined, Line | undefined][] = [];
  let unmatched = 0;
  for (const line of lines) {
    const deleted = line.kind === "addition" && unmatched > 0 ? pairs.at(-unmatched--) : undefined;
    if (deleted) deleted[1] = line;
    else pairs.push([line.kind === "addition" ? undefined : line, line.kind === "deletion" ? undefined : line]);
    if (line.kind !== "addition") unmatched = line.kind === "deletion" ? unmatched + 1 : 0;
  }
  return pairs;
}

/** The changed words of consecutive lines, and their syntax colours once those have come. */
export function usePainting(path: string, lines: readonly Line[]): (line: Line) => Span[] {
  const [colours, setColours] = useState(new Map<Line, Span[]>());
  useEffect(() => {
    const gone = new AbortController();
    async function colour(side: "old" | "new"): Promise<[Line, Span[]][]> {
      const own = lines.filter((line) => line[side]);
      const spans = await coloursOf({ path, lines: own.map(({ text }) => text) }, gone.signal);
      return own.map((line, index) => [line, spans[index] ?? []]);
    }
    void Promise.all([colour("old"), colour("new")]).then(
      (sides) => gone.signal.aborted || setColours(new Map(sides.flat())),
    );
    return () => gone.abort();
  }, [path, lines]);
  const words = useMemo(() => {
    const spans = new Map<Line, Span[]>();
    for (const [before, after] of pairsOf(lines)) {
      if (!before || !after || before === after) continue;
      const [removed, added] = changedWords(before.text, after.text);
      spans.set(before, removed).set(after, added);
    }
    return spans;
  }, [lines]);
  return (line) => [...(colours.get(line) ?? []), ...(words.get(line) ?? [])];
}

function changedWords(before: string, after: string): [Span[], Span[]] {
  const longest = Math.max(before.length, after.length);
  const changes = longest > COMPARED_LINE_CHARS ? [] : diffWordsWithSpace(before, after, { maxEditLength: WORD_EDITS });
  const [removed, added]: [Span[], Span[]] = [[], []];
  let [inBefore, inAfter, shared] = [0, 0, 0];
  for (const change of changes ?? []) {
    const { length } = change.value;
    if (change.removed) removed.push({ from: inBefore, to: inBefore + length, class: "changed" });
    else if (change.added) added.push({ from: inAfter, to: inAfter + length, class: "changed" });
    else shared += length;
    if (!change.added) inBefore += length;
    if (!change.removed) inAfter += length;
  }
  return shared >= SHARED_PART * Math.min(before.length, after.length) ? [removed, added] : [[], []];
}

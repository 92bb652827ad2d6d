import { signal } from "@preact/signals";
import { diffWordsWithSpace } from "diff";
import { useEffect, useMemo } from "preact/hooks";
import type { Line } from "../patch/hunks.ts";
import type { coloursOf, Span } from "./colours.ts";

const COMPARED_LINE_CHARS = 2000;
const WORD_EDITS = 60;
/** Lines that share less than this were rewritten, and marking their words would be noise. */
const SHARED_PART = 0.4;

/** The grammars are most of the diff view's size, so the lines are shown first and coloured when those have come. */
const grammars = signal<{ coloursOf: typeof coloursOf }>();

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

/** The syntax colours and the changed words of consecutive lines. */
export function usePainting(path: string, lines: readonly Line[]): Map<Line, Span[]> {
  useEffect(() => {
    import("./colours.ts").then(
      (loaded) => (grammars.value = loaded),
      (error: unknown) => console.warn("Diffs are shown without syntax colours.", error),
    );
  }, []);
  const colour = grammars.value?.coloursOf;
  return useMemo(() => {
    const spans = new Map<Line, Span[]>();
    for (const side of [lines.filter((line) => line.old), lines.filter((line) => line.new)]) {
      const texts = side.map(({ text }) => text);
      const colours = colour?.(path, texts);
      for (const [index, line] of side.entries()) spans.set(line, colours?.[index] ?? []);
    }
    for (const [before, after] of pairsOf(lines)) {
      if (!before || !after || before === after) continue;
      const [removed, added] = changedWords(before.text, after.text);
      spans.get(before)?.push(...removed);
      spans.get(after)?.push(...added);
    }
    return spans;
  }, [path, lines, colour]);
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

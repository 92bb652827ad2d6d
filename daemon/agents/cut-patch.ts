import { plural } from "../../src/protocol/quantities.ts";
import { clip, jsonBytes } from "./clip.ts";

const HUNK_START = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;
const HUNK_START_BYTES = 40;
const SHORTEST_LINE_BYTES = 100;

interface Line {
  /** With its sign. */
  readonly text: string;
  readonly index: number;
  readonly old: number;
  readonly new: number;
  readonly startsHunk: boolean;
  /** What is shown of it, if anything. */
  shown?: string;
}

/** Hunks that fit `maxBytes`, and what they lack in words. The lines that would be written are the last to go. */
export function cutPatch(patch: string, maxBytes: number): { patch: string; leftOut: string } {
  const lines = linesOf(patch);
  let room = maxBytes;
  for (const isAdded of [true, false]) {
    const wanted = lines.filter(({ text }) => text.startsWith("+") === isAdded);
    for (const line of fromBothEnds(wanted)) {
      const { index } = line;
      const isAlone = lines[index - 1]?.shown === undefined && lines[index + 1]?.shown === undefined;
      if (isAlone || line.startsHunk) room -= HUNK_START_BYTES;
      if (room < SHORTEST_LINE_BYTES) break;
      line.shown = clip(line.text, room).text.replaceAll("\n", " ");
      room -= jsonBytes(line.shown);
    }
  }
  const missing = (sign: string): number =>
    lines.filter(({ text, shown }) => text[0] === sign && shown !== text).length;
  const leftOut = `${plural(missing("+"), "added line")} and ${plural(missing("-"), "removed line")} are not shown whole`;
  return { patch: runsOf(lines).map(hunkOf).join(""), leftOut };
}

function* fromBothEnds(lines: readonly Line[]): Generator<Line> {
  for (const turn of lines.keys()) yield lines.at(turn % 2 === 0 ? turn / 2 : -(turn + 1) / 2) as Line;
}

function linesOf(patch: string): Line[] {
  let [index, old, next, startsHunk] = [0, 0, 0, true];
  return patch.split("\n").flatMap((text) => {
    const [, oldStart, newStart] = HUNK_START.exec(text) ?? [];
    if (oldStart) [old, next, startsHunk] = [Number(oldStart), Number(newStart), true];
    if (!/^[ +-]/.test(text)) return [];
    const line = {
      text,
      index: index++,
      old: text[0] === "+" ? old : old++,
      new: text[0] === "-" ? next : next++,
      startsHunk,
    };
    startsHunk = false;
    return line;
  });
}

/** The stretches of shown lines that follow one another in the file. */
function runsOf(lines: readonly Line[]): [Line, ...Line[]][] {
  const runs: [Line, ...Line[]][] = [];
  for (const [index, line] of lines.entries()) {
    if (line.shown === undefined) continue;
    if (line.startsHunk || lines[index - 1]?.shown === undefined) runs.push([line]);
    else runs.at(-1)?.push(line);
  }
  return runs;
}

function hunkOf(run: [Line, ...Line[]]): string {
  const without = (sign: string): number => run.filter(({ text }) => text[0] !== sign).length;
  const start = `@@ -${run[0].old},${without("+")} +${run[0].new},${without("-")} @@`;
  return `${[start, ...run.map(({ shown }) => shown)].join("\n")}\n`;
}

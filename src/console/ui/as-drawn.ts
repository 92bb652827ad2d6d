import { plain } from "../../protocol/plain-text.ts";

/** What progress bars draw with: line ends, backspace, and the sequences that move the cursor or erase. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it acts on
const MOVES = /([\r\n\x08]|\x1b[78]|\x1b\[\d*[ABCDFGJK])/;

/** Or else a few bytes could pad each of many rows to the length of the longest. */
const WIDEST_MOVE = 200;

/** A log's text as a terminal would leave it, with each progress bar in its last state. */
export function asDrawn(output: string): string {
  const lines: string[][] = [[]];
  let [row, column] = [0, 0];
  let saved = { row, column };
  for (const [index, part] of output.split(MOVES).entries()) {
    lines[row] ??= [];
    const line = lines[row] ?? [];
    if (index % 2 === 0) {
      for (const character of plain(part)) line[column++] = character;
      continue;
    }
    const [move, count] = [part.at(-1), Number(part.slice(2, -1))];
    if (move === "\n") row++;
    if (move === "\n" || move === "\r" || move === "F") column = 0;
    if (move === "\b" || move === "D") column = Math.max(column - (count || 1), 0);
    if (move === "C") column += count || 1;
    if (move === "7") saved = { row, column };
    if (move === "8") [row, column] = [Math.min(saved.row, lines.length - 1), saved.column];
    if (move === "A" || move === "F") row = Math.max(row - (count || 1), 0);
    if (move === "B") row = Math.min(row + (count || 1), lines.length - 1);
    if (move === "G") column = Math.min((count || 1) - 1, line.length);
    if (move === "K" && count === 1) line.fill(" ", 0, column + 1);
    if (move === "K" && count === 2) line.length = 0;
    // A program that clears the whole screen does not get to hide what it wrote before.
    if ((move === "K" || move === "J") && count === 0) line.splice(column);
    if (move === "J" && count === 0) lines.splice(row + 1);
    column = Math.min(column, Math.max(lines[row]?.length ?? 0, WIDEST_MOVE));
  }
  return lines.map((line) => Array.from(line, (character) => character ?? " ").join("")).join("\n");
}

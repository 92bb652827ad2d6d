// biome-ignore-all lint/suspicious/noControlCharactersInRegex: they are what it looks for

/** What a program asks of a terminal: the cursor's place, its kind and version, a mode, a size, a colour, a setting. */
export const QUESTIONS =
  /\x1b\[(?:\??\d{1,3}n|[>=]?0?c|>0?q|\?u|\??\d{1,4}\$p|1[468]t)|\x1b\][\w;]{1,16};\?(?:\x07|\x1b\\)|\x1bP[+$]q[^\x1b]{0,256}\x1b\\/g;

const ANSWERS = /^(?:\x1b\[(?:[?>]?[\d;]*(?:[Rcnt]|\$y)|\?\d+u)|\x1b[\]P][^\x07\x1b]+(?:\x07|\x1b\\))+$/;

/** Whether an emulator sent `input` by itself. Answers and keys travel the same way. */
export function isAnswer(input: string): boolean {
  return ANSWERS.test(input);
}

/** The sequences that xterm carries out in a loop, as many times as they say. */
const REPEATING = "bILMSTZ";
const MOST_REPEATS = 10_000;

interface Parser {
  registerCsiHandler(id: { final: string }, handle: (numbers: (number | number[])[]) => boolean): unknown;
}

export function ignoreHugeCounts(parser: Parser): void {
  for (const final of REPEATING) parser.registerCsiHandler({ final }, ([count]) => Number(count) > MOST_REPEATS);
}

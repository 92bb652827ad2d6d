/** A control sequence such as a colour, a command such as a title or a link, or a short escape. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is removed
const ESCAPES = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])/g;
/** Control characters but for tab and newline, and the marks that reorder text on the screen. */
const CONTROLS = /[^\P{Cc}\t\n]|\p{Bidi_Control}/gu;
/** Those, and every other character that has no width. */
const INVISIBLE = /[^\P{Cc}\t\n]|\p{Cf}/gu;

/** Text from a sandbox, with nothing left in it that a terminal would act on. */
export function plain(text: string): string {
  return text.replaceAll(ESCAPES, "").replaceAll(CONTROLS, "");
}

/** As `plain`, but shows each such character as `\uXXXX`, so that a command to approve or a diff hides nothing. */
export function visible(text: string): string {
  const spelt = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replaceAll(INVISIBLE, (character) => character.split("").map(spelt).join(""));
}

/** At most `chars` long, with `…` to mark a cut. */
export function shortened(text: string, chars: number): string {
  return text.length > chars ? `${text.slice(0, chars - 1).toWellFormed()}…` : text;
}

/** One word of a shell's command line, whatever it holds. */
export function shellWord(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}

import type { ProgramRequest } from "../protocol/api/commands.ts";

// A command line can hold a key, a prompt or a whole file, and nothing tells them from its other arguments.
// So the trail keeps only the words that are known to be none of these.

const HIDDEN = "…";
const READ_CHARS = 1000;
/** After a program, as in `npm run build` or `git push origin`. */
const PLAIN_OPERANDS = 2;

/** An operator, or a word with all that is quoted or escaped in it. */
const TOKENS = /\d?[<>]+(?:&\d)?|[;&|\n]+|(?:\\.?|"(?:\\.|[^"\\])*"?|'[^']*'?|[^\s;&|<>"'\\])+/gs;
const SEPARATOR = /^[;&|\n]+$/;
const REDIRECTION = /^\d?[<>]+(&\d)?$/;
const OPTION = /^(-[a-z]{1,3}|--[a-z][a-z-]{0,30})$/i;
const PLAIN = /^[\w./~:+-]{1,80}$/;
const PATH = /^(~|\.{0,2})\/|^\.\.?$/;
const LIKE_A_KEY = /[a-z\d]{20}|(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{12}|^(sk|pk|gh[a-z]|xox[a-z]|pd[kt]\d)[-_.]/i;
const BEFORE_A_SECRET = /auth|cred|key|login|pass|secret|token/i;

/** @example outlineOf({ command: "TOKEN=abc git push origin -o 'a b'" }); // "TOKEN=… git push origin -o …" */
export function outlineOf({ command = "", argv }: Pick<ProgramRequest, "command" | "argv">): string {
  const [program = "", flag, script] = argv ?? [];
  if (/(^|\/)(ba)?sh$/.test(program) && /^-l?c$/.test(String(flag))) return outlineOf({ command: script });
  if (argv) return outlineOfOne(argv.slice(0, 50), false);

  const tokens: string[] = command.slice(0, READ_CHARS).trim().match(TOKENS) ?? [];
  // What follows `<<` is a document, and the last word of a long line may be the start of any text.
  const end = tokens.findIndex((token) => /^\d?<</.test(token) || token.startsWith("#"));
  const isCut = end >= 0 || command.length > READ_CHARS;
  const parts: string[] = [];
  let words: string[] = [];
  for (const token of [...(isCut ? tokens.slice(0, end) : tokens), ";"]) {
    if (!SEPARATOR.test(token)) words.push(token);
    else {
      parts.push(outlineOfOne(words, token === "|"), token.replaceAll("\n", "") || ";");
      words = [];
    }
  }
  return [...parts.slice(0, -1), ...(isCut ? [HIDDEN] : [])].join(" ").trim();
}

function outlineOfOne(words: readonly string[], isPiped: boolean): string {
  const start = words.findIndex((word) => !/^\w+=/.test(word));
  const writesItsWords = /^(echo|printf)$/.test(String(words[start])) && (isPiped || words.some(isRedirection));
  const shown = words.map((word, index) => {
    const before = words[index - 1] ?? "";
    if (start < 0 || index < start) return `${word.slice(0, word.indexOf("="))}=${HIDDEN}`;
    if (isRedirection(word) || (OPTION.test(word) && !writesItsWords)) return word;
    if (!PLAIN.test(word) || word.startsWith("-") || LIKE_A_KEY.test(word)) return HIDDEN;
    if (index === start || /^\d?[<>]+$/.test(before)) return word;
    if (word.includes("://") && !writesItsWords) return URL.parse(word)?.origin ?? HIDDEN;
    if (writesItsWords || words.slice(start, index).some((each) => BEFORE_A_SECRET.test(each))) return HIDDEN;
    const isLeading = index - start <= PLAIN_OPERANDS && !before.startsWith("-");
    return isLeading || PATH.test(word) ? word : HIDDEN;
  });
  return shown.filter((word, index) => word !== HIDDEN || shown[index - 1] !== HIDDEN).join(" ");
}

function isRedirection(word: string): boolean {
  return REDIRECTION.test(word);
}

export interface Line {
  readonly kind: "same" | "addition" | "deletion";
  /** Without its ending. */
  readonly text: string;
  readonly ending: "LF" | "CRLF" | "none";
  /** Its number on each side that has it. */
  readonly old?: number | undefined;
  readonly new?: number | undefined;
}

export interface Hunk {
  readonly oldStart: number;
  readonly newStart: number;
  /** The function or the like that it is in. */
  readonly heading?: string;
  /** As in a patch, each with its sign. */
  readonly lines: string[];
}

const HUNK_START = /^@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@ ?(.*)/;
/** One character of UTF-8, read as Latin-1. */
const UTF8_SEQUENCE = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g;
/** A byte that is not UTF-8 is kept as this plus its value, which no text can hold. */
export const STRAY_BYTE = 0xdc00;

const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });

/** The hunks of one file's patch, which may have been cut anywhere. */
export function hunksOf(patch: string): Hunk[] {
  const hunks: Hunk[] = [];
  let lines: string[] | undefined;
  for (const line of patch.split("\n")) {
    const [, oldStart, newStart, heading = ""] = HUNK_START.exec(line) ?? [];
    if (oldStart) {
      lines = [];
      hunks.push({ oldStart: Number(oldStart) || 1, newStart: Number(newStart) || 1, heading, lines });
    } else if (/^[ +\\-]/.test(line)) lines?.push(line);
    else lines = undefined;
  }
  return hunks;
}

export function linesOf({ oldStart, newStart, lines }: Hunk): Line[] {
  let [before, after] = [oldStart, newStart];
  return lines.flatMap((line, index): Line | [] => {
    if (line.startsWith("\\")) return [];
    const kind = line.startsWith("+") ? "addition" : line.startsWith("-") ? "deletion" : "same";
    const ending = lines[index + 1]?.startsWith("\\") ? "none" : line.endsWith("\r") ? "CRLF" : "LF";
    return {
      kind,
      text: line.slice(1, ending === "CRLF" ? -1 : undefined),
      ending,
      old: kind === "addition" ? undefined : before++,
      new: kind === "deletion" ? undefined : after++,
    };
  });
}

/** One character for each byte. A decoder's "latin1" is Windows-1252, which changes some. */
export function latin1Of(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => String.fromCharCode(byte)).join("");
}

export function fromLatin1(text: string): Uint8Array<ArrayBuffer> {
  return Uint8Array.from(text, (character) => character.charCodeAt(0));
}

/** A decoder alone would make all stray bytes the same character, and so hide a change from one to another. */
export function textOf(bytes: Uint8Array): string {
  const text = utf8.decode(bytes);
  if (!text.includes("\ufffd")) return text;
  return latin1Of(bytes).replaceAll(UTF8_SEQUENCE, (sequence) => {
    const codes = fromLatin1(sequence);
    const decoded = utf8.decode(codes);
    const isValid = !decoded.includes("\ufffd") || sequence === "\xef\xbf\xbd";
    return isValid ? decoded : String.fromCharCode(...Array.from(codes, (code) => STRAY_BYTE + code));
  });
}

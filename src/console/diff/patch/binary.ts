import { limits } from "../../../protocol/limits/index.ts";
import { fromLatin1, hunksOf, latin1Of, linesOf } from "./hunks.ts";

const BINARY_START = "\nGIT binary patch\n";
const BASE_85 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
const DIGITS = Uint8Array.from({ length: 128 }, (_, code) => BASE_85.indexOf(String.fromCharCode(code)));
/** A line's first letter says how many bytes it holds, from A for 1 to z for 52. */
const FIRST_LETTER = BASE_85.indexOf("A");

export type Bytes = Uint8Array<ArrayBuffer>;

/**
 * One side of a binary file, from git's patch of it. The patch has the new side and then the old, each either whole or
 * as a delta, which needs the `other` side.
 */
export async function binarySide(patch: Uint8Array, side: "old" | "new", other?: Bytes): Promise<Bytes> {
  const blocks = new TextDecoder().decode(patch).split(BINARY_START)[1]?.split("\n\n");
  const [title = "", ...lines] = blocks?.[side === "new" ? 0 : 1]?.split("\n") ?? [];
  const [kind, size] = title.split(" ");
  if (size === undefined) throw new Error("This file is too large to show.");
  const bytes = await inflate(fromBase85(lines), room(Number(size)));
  return kind === "delta" ? applyDelta(other ?? new Uint8Array(), bytes) : bytes;
}

/** The file that a patch creates. It is text if a later version only gained a NUL byte. */
export async function createdBy(patch: Uint8Array): Promise<Bytes> {
  if (new TextDecoder().decode(patch).includes(BINARY_START)) return binarySide(patch, "new");
  const endings = { LF: "\n", CRLF: "\r\n", none: "" };
  const text = hunksOf(latin1Of(patch))
    .flatMap(linesOf)
    .map((line) => line.text + endings[line.ending]);
  return fromLatin1(text.join(""));
}

/** A few bytes of a patch can stand for gigabytes. */
function room(size: number): Bytes {
  if (size > limits.diffBinaryBytes) throw new Error("This file is too large to show.");
  return new Uint8Array(size);
}

function fromBase85(lines: readonly string[]): Bytes {
  const words = new DataView(new ArrayBuffer(lines.reduce((sum, line) => sum + line.length, 0)));
  let filled = 0;
  for (const line of lines) {
    const digit = (at: number): number => DIGITS[line.charCodeAt(at)] ?? 0;
    for (let word = 0; word * 5 + 5 < line.length; word++) {
      let value = 0;
      for (let at = 1; at <= 5; at++) value = value * 85 + digit(word * 5 + at);
      words.setUint32(filled + word * 4, value);
    }
    filled += digit(0) - FIRST_LETTER + 1;
  }
  return new Uint8Array(words.buffer, 0, filled);
}

async function inflate(deflated: Bytes, into: Bytes): Promise<Bytes> {
  const reader = new Blob([deflated]).stream().pipeThrough(new DecompressionStream("deflate")).getReader();
  for (let at = 0, next = await reader.read(); next.value; at += next.value.length, next = await reader.read()) {
    into.set(next.value, at);
  }
  return into;
}

/** The format is in git's gitformat-pack(5): two sizes, then instructions that each copy from `base` or insert. */
function applyDelta(base: Bytes, delta: Bytes): Bytes {
  let at = 0;
  const next = (): number => delta[at++] ?? 0;
  const size = (): number => {
    const byte = next();
    return (byte & 0x7f) + (byte & 0x80 ? 128 * size() : 0);
  };
  /** A number of which only the bytes that are flagged are written. */
  const sparse = (flags: number): number =>
    [0, 1, 2, 3].reduce((sum, byte) => sum + (flags & (1 << byte) ? next() * 256 ** byte : 0), 0);

  if (size() !== base.length) throw new Error("The earlier version of this file is needed to show it.");
  const result = room(size());
  for (let filled = 0; at < delta.length; ) {
    const instruction = next();
    const isCopy = instruction >= 0x80;
    const from = isCopy ? sparse(instruction & 0xf) : at;
    const length = isCopy ? sparse((instruction >> 4) & 0x7) || 0x10000 : instruction;
    result.set((isCopy ? base : delta).subarray(from, from + length), filled);
    filled += length;
    if (!isCopy) at += length;
  }
  return result;
}

export function hasDelta(patch: Uint8Array): boolean {
  return /\ndelta \d+\n/.test(new TextDecoder().decode(patch));
}

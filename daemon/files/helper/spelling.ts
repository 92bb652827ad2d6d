import { isUtf8 } from "node:buffer";

const MARK = "\ufffd";
const SPELT_BYTE = /\ufffd([89A-F][0-9A-F])/;
const CHARACTER_BYTES = [1, 2, 3, 4];

/**
 * A name on disk is any bytes, and a path in the API is text. A byte that is no part of a UTF-8 character is spelt
 * as U+FFFD and two hexadecimal digits, so every name has a path of its own that leads back to it.
 */
export function spell(bytes: Buffer): string {
  const plain = bytes.toString();
  if (!plain.includes(MARK)) return plain;
  let text = "";
  for (let at = 0; at < bytes.length; ) {
    const length = CHARACTER_BYTES.find((count) => isUtf8(bytes.subarray(at, at + count)));
    // A true U+FFFD before such digits has to be spelt too.
    const asItIs = length && SPELT_BYTE.exec(bytes.toString("utf8", at, at + length + 2))?.index !== 0;
    text += asItIs ? bytes.toString("utf8", at, at + length) : MARK + bytes.toString("hex", at, at + 1).toUpperCase();
    at += asItIs ? length : 1;
  }
  return text;
}

/** The reverse of `spell`. No spelt byte is ASCII, so none can become a slash, a dot or a NUL. */
export function bytesOfPath(path: string): Buffer {
  return Buffer.concat(path.split(SPELT_BYTE).map((part, index) => Buffer.from(part, index % 2 ? "hex" : "utf8")));
}

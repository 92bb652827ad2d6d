import { Buffer } from "node:buffer";
import { pathBytes, type RawPath } from "../../protocol/raw-path.ts";

// Written here because the tar libraries take names as text, which a name in a workspace need not be, and know no holes.

const BLOCK_BYTES = 512;

interface Member {
  /** As tar has them: a file, a hard link, a symlink or a folder. */
  readonly type: "0" | "1" | "2" | "5";
  readonly mode: number;
  /** POSIX's extended header, in which no value has a limit. */
  readonly fields: Record<string, RawPath | number>;
}

export function padding(size: number): Buffer {
  return Buffer.alloc((BLOCK_BYTES - (size % BLOCK_BYTES)) % BLOCK_BYTES);
}

export const END_OF_ARCHIVE_BYTES = 2 * BLOCK_BYTES;

export function tarHeader({ type, mode, fields }: Member): Buffer {
  const extended = pathBytes(
    Object.entries(fields)
      .map(([key, value]) => withLength(` ${key}=${value}\n`))
      .join(""),
  );
  const own = block(type, mode, Number(fields.size ?? 0), String(fields.path));
  return Buffer.concat([block("x", mode, extended.length, "PaxHeader"), extended, padding(extended.length), own]);
}

/** The length counts its own digits. */
function withLength(line: string): string {
  return `${line.length + String(line.length + String(line.length).length).length}${line}`;
}

/** The extended header decides. This one says as much as fits, for the tools that read only a part of that. */
function block(type: string, mode: number, size: number, name: RawPath): Buffer {
  const header = Buffer.alloc(BLOCK_BYTES);
  const octal = (value: number, offset: number, digits: number): void =>
    void header.write(value.toString(8).padStart(digits, "0"), offset);
  header.write(name.slice(0, 100).replace(/\/$/, ""), "latin1");
  octal(mode, 100, 7);
  for (const offset of [108, 116, 136]) octal(0, offset, 7);
  octal(size < 8 ** 11 ? size : 0, 124, 11);
  // Some tools refuse a link with no target here, and anything else that has one.
  header.write(`        ${type}${type === "1" || type === "2" ? "-" : ""}`, 148);
  header.write("ustar\x0000", 257);
  octal(
    header.reduce((sum: number, byte: number) => sum + byte, 0),
    148,
    7,
  );
  return header;
}

import { Buffer } from "node:buffer";
import { PaddockError } from "../../protocol/errors.ts";
import { limits } from "../../protocol/limits/index.ts";
import { type Header, headerOf, malformed } from "./header.ts";

/** No line of a file's content begins so: text has a sign before it, and base 85 has no space. */
const PART_START = "diff --git ";
const HUNK_START = /^@@ -\d+(?:,(\d+))? \+/;
/** Enough of a line to tell what kind it is. */
const LINE_START_BYTES = 48;
const MAX_HEADER_BYTES = 128 * 1024;
/** Each chunk counts as at least this much, so that a sender of single bytes also reaches the limit soon. */
const MIN_CHUNK_BYTES = 1024;

/** What a patch has for one file. */
export interface Part extends Header {
  /** All of the part, or its start if it is `truncated`. */
  readonly kept: Uint8Array;
  readonly bytes: number;
  readonly truncated: boolean;
  readonly isBinary: boolean;
  readonly additions: number;
  readonly deletions: number;
}

/** Splits a patch into its files, with only one file's limit in memory. A hostile sender may never stop, so all is bounded. */
export async function* partsOf(patch: AsyncIterable<Uint8Array>): AsyncGenerator<Part> {
  let part: PartSoFar | undefined;
  let leftOver = Buffer.alloc(0);
  let isLineStart = true;
  const seen = { bytes: 0, lines: 0, files: 0 };
  for await (const chunk of patch) {
    seen.bytes += Math.max(chunk.length, MIN_CHUNK_BYTES);
    if (seen.bytes > limits.patchBytes) tooLarge(`${limits.patchBytes} bytes`);
    const bytes = Buffer.concat([leftOver, chunk]);
    const text = bytes.toString("latin1");
    let [taken, at] = [0, 0];
    while (at < text.length) {
      const end = text.indexOf("\n", at);
      if (isLineStart) {
        if (end === -1 && text.length - at < LINE_START_BYTES) break;
        if (++seen.lines > limits.patchLines) tooLarge(`${limits.patchLines} lines`);
        const start = text.slice(at, at + LINE_START_BYTES);
        if (start.startsWith(PART_START)) {
          if (++seen.files > limits.patchFiles) tooLarge(`${limits.patchFiles} files`);
          if (part) yield part.add(bytes.subarray(taken, at)).end();
          [part, taken] = [new PartSoFar(), at];
        } else if (part) part.noteLine(start, at - taken);
        else if (!start.startsWith("#")) malformed();
      }
      isLineStart = end !== -1;
      at = isLineStart ? end + 1 : text.length;
    }
    part?.add(bytes.subarray(taken, at));
    leftOver = bytes.subarray(at);
  }
  if (leftOver.length > 0 || !isLineStart) malformed();
  if (part) yield part.end();
}

function tooLarge(limit: string): never {
  const advice = "Read the patch whole, or delete or ignore the large files.";
  throw new PaddockError("limit_exceeded", `This diff has over ${limit}, too much to read file by file. ${advice}`);
}

/** The part of a patch for the file that is being read. */
class PartSoFar {
  readonly #pieces: Uint8Array[] = [];
  #bytes = 0;
  #contentAt: number | undefined;
  #isBinary = false;
  #additions = 0;
  #deletions = 0;
  /** The lines of the old side that the hunk has yet to give. */
  #oldLines = 0;

  /** A line begins with `start`, `ahead` bytes past what has been added. */
  noteLine(start: string, ahead: number): void {
    const [sign] = start;
    if (this.#contentAt === undefined) {
      this.#isBinary = start.startsWith("GIT binary patch\n");
      if (sign !== "@" && !this.#isBinary) return;
      this.#contentAt = this.#bytes + ahead;
    }
    if (this.#isBinary) {
      if (!/^[a-z\n]/i.test(start)) malformed();
    } else if (sign === "@") this.#oldLines = Number((HUNK_START.exec(start) ?? malformed())[1] ?? 1);
    else if (sign === "+") this.#additions++;
    else if (sign !== "\\") {
      // Past its hunk's end, `git apply` would take a line of "---" for the start of another file.
      if (--this.#oldLines < 0 || (sign !== " " && sign !== "-")) malformed();
      if (sign === "-") this.#deletions++;
    }
  }

  add(piece: Uint8Array): this {
    if (this.#bytes < this.#limit) this.#pieces.push(piece);
    this.#bytes += piece.length;
    if ((this.#contentAt ?? this.#bytes) > MAX_HEADER_BYTES) malformed();
    return this;
  }

  end(): Part {
    const truncated = this.#bytes > this.#limit;
    const headerBytes = this.#contentAt ?? this.#bytes;
    // The start of a binary file shows nothing.
    const keptBytes = truncated && this.#isBinary ? headerBytes : Math.min(this.#bytes, this.#limit);
    const kept = Buffer.concat(this.#pieces, keptBytes);
    return {
      ...headerOf(kept.toString("latin1", 0, headerBytes)),
      kept,
      bytes: this.#bytes,
      truncated,
      isBinary: this.#isBinary,
      additions: this.#additions,
      deletions: this.#deletions,
    };
  }

  get #limit(): number {
    return this.#isBinary ? limits.diffBinaryBytes : limits.diffTextBytes;
  }
}

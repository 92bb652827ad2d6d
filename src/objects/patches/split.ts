import { Buffer } from "node:buffer";
import { limits } from "../../protocol/limits/index.ts";

/** No line of a file's content begins so: text has a sign before it, and base 85 has no space. */
const START = Buffer.from("diff --git ");
const [NEWLINE, PLUS, MINUS, AT, BINARY] = Buffer.from("\n+-@G");
const HEADER_BYTES = 64 * 1024;

/** What a patch has for one file. */
export interface Part {
  /** The lines before the content, with one character for each byte. */
  readonly header: string;
  /** All of the part, or its start if it is `truncated`. */
  readonly kept: Uint8Array;
  readonly bytes: number;
  readonly truncated: boolean;
  readonly isBinary: boolean;
  readonly additions: number;
  readonly deletions: number;
}

/** Splits a patch of any size that git wrote, and holds no more of it than one file may show. */
export async function* partsOf(patch: AsyncIterable<Uint8Array>): AsyncGenerator<Part> {
  let part: PartSoFar | undefined;
  let waiting = Buffer.alloc(0);
  let isLineStart = true;
  for await (const chunk of patch) {
    const bytes = Buffer.concat([waiting, chunk]);
    let [taken, at] = [0, 0];
    while (at < bytes.length) {
      const end = bytes.indexOf(NEWLINE as number, at);
      if (isLineStart) {
        // Too little has come to tell what kind of line this is.
        if (end === -1 && bytes.length - at < START.length) break;
        if (bytes[at] === START[0] && START.equals(bytes.subarray(at, at + START.length))) {
          if (part) yield part.add(bytes.subarray(taken, at)).end();
          [part, taken] = [new PartSoFar(), at];
        } else part?.noteLine(bytes[at], at - taken);
      }
      isLineStart = end !== -1;
      at = isLineStart ? end + 1 : bytes.length;
    }
    part?.add(bytes.subarray(taken, at));
    waiting = bytes.subarray(at);
  }
  if (part) yield part.add(waiting).end();
}

class PartSoFar {
  readonly #pieces: Uint8Array[] = [];
  #bytes = 0;
  #contentAt: number | undefined;
  #isBinary = false;
  #additions = 0;
  #deletions = 0;

  /** A line begins with `first`, `ahead` bytes past what has been added. */
  noteLine(first: number | undefined, ahead: number): void {
    if (this.#contentAt === undefined) {
      if (first === AT || first === BINARY) [this.#contentAt, this.#isBinary] = [this.#bytes + ahead, first === BINARY];
    } else if (first === PLUS) this.#additions++;
    else if (first === MINUS) this.#deletions++;
  }

  add(piece: Uint8Array): this {
    if (this.#bytes < this.#limit) this.#pieces.push(piece);
    this.#bytes += piece.length;
    return this;
  }

  end(): Part {
    const truncated = this.#bytes > this.#limit;
    const headerBytes = Math.min(this.#contentAt ?? this.#bytes, HEADER_BYTES);
    // The start of a binary file shows nothing.
    const keptBytes = truncated && this.#isBinary ? headerBytes : Math.min(this.#bytes, this.#limit);
    const kept = Buffer.concat(this.#pieces, keptBytes);
    return {
      header: kept.toString("latin1", 0, headerBytes),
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

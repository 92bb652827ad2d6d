import type { Encoding } from "../api/commands.ts";
import type { KeptOutput } from "./commands.ts";
import { endOfWholeCharacters, startOfWholeCharacters } from "./utf8.ts";

/** Room for the longest mark. */
const MARK_BYTES = 48;

/** Keeps the start and the end of a stream, `maxBytes` in all. */
export class HeadAndTail {
  readonly #maxBytes: number;
  #chunks: Buffer[] = [];
  #held = 0;
  #total = 0;
  #finished = false;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  push(chunk: Buffer): void {
    if (this.#finished) return;
    this.#chunks.push(chunk);
    this.#held += chunk.length;
    this.#total += chunk.length;
    // Cut only now and then, so that the copying stays linear in the output.
    if (this.#held <= 2 * this.#maxBytes) return;
    this.#chunks = [Buffer.concat(this.#ends())];
    this.#held = this.#maxBytes;
  }

  /** A child that the command left behind may write on for days, and none of that is kept. */
  finish(): KeptOutput {
    const [head, tail] = this.#ends();
    this.#finished = true;
    this.#chunks = [];
    return {
      head: head.toString("base64"),
      omittedBytes: this.#total - head.length - tail.length,
      tail: tail.toString("base64"),
    };
  }

  #ends(): [head: Buffer, tail: Buffer] {
    const held = Buffer.concat(this.#chunks);
    const headBytes = Math.ceil(this.#maxBytes / 2);
    return [
      held.subarray(0, headBytes),
      held.subarray(Math.max(headBytes, held.length - (this.#maxBytes - headBytes))),
    ];
  }
}

/** A stream as its caller gets it. Text is cut between characters and marked there; bytes are only joined. */
export function present(kept: KeptOutput, encoding: Encoding): { data: string; omittedBytes: number } {
  const [head, tail] = [Buffer.from(kept.head, "base64"), Buffer.from(kept.tail, "base64")];
  if (kept.omittedBytes === 0 || encoding === "base64")
    return { data: Buffer.concat([head, tail]).toString(encoding), omittedBytes: kept.omittedBytes };

  // The mark counts towards the cap, unless that is so small that little else would be left.
  const headEnd = endOfWholeCharacters(head.length > 2 * MARK_BYTES ? head.subarray(0, -MARK_BYTES) : head);
  const tailStart = startOfWholeCharacters(tail);
  const omittedBytes = head.length - headEnd + kept.omittedBytes + tailStart;
  const mark = `\n[... ${omittedBytes} bytes omitted ...]\n`;
  return { data: head.toString("utf8", 0, headEnd) + mark + tail.toString("utf8", tailStart), omittedBytes };
}

import { limits } from "../../src/protocol/limits/index.ts";

/** The end of a program's output. */
export class LogTail {
  #bytes = Buffer.alloc(0);

  push(chunk: Buffer): void {
    this.#bytes = Buffer.concat([this.#bytes, chunk]).subarray(-limits.environmentLogBytes);
  }

  toString(): string {
    return this.#bytes.toString();
  }
}

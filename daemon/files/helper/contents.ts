import { createHash, hash } from "node:crypto";
import { type BigIntStats, closeSync, fstatSync, openSync, read, readSync } from "node:fs";
import { promisify } from "node:util";
import { LRUCache } from "lru-cache";
import { PaddockError } from "../../../src/protocol/errors.ts";
import { KIB, MIB } from "../../../src/protocol/limits/units.ts";
import type { Place } from "./place.ts";
import { versionOf, wasSettled } from "./versions.ts";

const CHUNK_BYTES = 512 * KIB;
/** Up to this size a hash takes a few milliseconds, and is not worth remembering or going without. */
export const QUICKLY_HASHED_BYTES = 8 * MIB;

const readAt = promisify(read);
const knownHashes = new LRUCache<string, string>({ max: 1000 });

export function rememberHash(stats: BigIntStats, sha256: string): void {
  knownHashes.set(versionOf(stats), sha256);
}

/** The bytes that a file had when it was opened. What is appended later is not part of them. */
export class Contents implements Disposable {
  readonly size: number;
  readonly #path: string;
  readonly #fd: number;
  readonly #openedAt = Date.now();
  readonly #stats: BigIntStats;
  /** A small file is read once, so that its hash and its bytes cannot disagree. */
  readonly #whole: Buffer | undefined;
  #sha256: string | undefined;

  constructor(place: Place) {
    this.#path = place.path;
    this.#fd = openSync(place.file(), "r");
    this.#stats = fstatSync(this.#fd, { bigint: true });
    this.size = Number(this.#stats.size);
    if (this.size > CHUNK_BYTES) {
      this.#sha256 = knownHashes.get(versionOf(this.#stats));
      return;
    }
    const buffer = Buffer.allocUnsafe(this.size);
    this.size = readSync(this.#fd, buffer);
    this.#whole = buffer.subarray(0, this.size);
    this.#sha256 = hash("sha256", this.#whole);
  }

  get hashIsCheap(): boolean {
    return this.#sha256 !== undefined || this.size <= QUICKLY_HASHED_BYTES;
  }

  async sha256(): Promise<string> {
    this.#sha256 ??= await this.#hash();
    const worthKeeping = this.size > QUICKLY_HASHED_BYTES && wasSettled(this.#stats, this.#openedAt);
    if (worthKeeping) rememberHash(this.#stats, this.#sha256);
    return this.#sha256;
  }

  /** Throws in place of the last chunk if the bytes may no longer be those of the hash that was given out. */
  async *chunks(start: number, end: number): AsyncGenerator<Buffer> {
    if (this.#whole) return yield this.#whole.subarray(start, end);
    let left = end - start;
    for await (const chunk of this.#read(start, end)) {
      left -= chunk.length;
      if (left === 0 && this.#sha256 && this.#touched() && (await this.#hash()) !== this.#sha256) throw this.#changed();
      yield chunk;
    }
  }

  [Symbol.dispose](): void {
    closeSync(this.#fd);
  }

  #touched(): boolean {
    return versionOf(fstatSync(this.#fd, { bigint: true })) !== versionOf(this.#stats);
  }

  async #hash(): Promise<string> {
    const digest = createHash("sha256");
    for await (const chunk of this.#read(0, this.size)) digest.update(chunk);
    return digest.digest("hex");
  }

  async *#read(start: number, end: number): AsyncGenerator<Buffer> {
    for (let position = start; position < end; ) {
      const buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, end - position));
      const { bytesRead } = await readAt(this.#fd, buffer, 0, buffer.length, position);
      if (bytesRead === 0) throw this.#changed();
      position += bytesRead;
      yield buffer.subarray(0, bytesRead);
    }
  }

  #changed(): PaddockError {
    return new PaddockError("conflict", `${this.#path} changed while it was being read. Try again.`);
  }
}

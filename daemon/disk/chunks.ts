import { hash } from "node:crypto";
import { KIB } from "../../src/protocol/limits/units.ts";
import type { ChunkId } from "../../src/protocol/save-format.ts";

// Bytes are cut where their own contents say, by a "gear" rolling hash as in FastCDC. So an insertion moves only the
// cuts beside it, and the rest of a large file keeps its chunks.

const MIN_CHUNK_BYTES = 32 * KIB;
export const MAX_CHUNK_BYTES = 256 * KIB;
/** Sixteen bits are all zero once in 64 KiB. The high ones depend on the most bytes. */
const CUT_MASK = 0xffff0000 | 0;
const GEAR = Int32Array.from({ length: 256 }, (_, byte) => hash("sha256", String(byte), "buffer").readInt32LE());

/** The first chunk of `bytes`, which must reach the end of the data or hold the largest chunk. */
export function firstChunk(bytes: Buffer): Buffer {
  const end = Math.min(bytes.length, MAX_CHUNK_BYTES);
  let rolling = 0;
  for (let index = MIN_CHUNK_BYTES; index < end; index++) {
    rolling = ((rolling << 1) + (GEAR[bytes[index] as number] as number)) | 0;
    if ((rolling & CUT_MASK) === 0) return bytes.subarray(0, index + 1);
  }
  return bytes.subarray(0, end);
}

/** 132 bits of the SHA-256, as the manifest holds one for every file. */
export function idOf(chunk: Buffer): ChunkId {
  return `${hash("sha256", chunk, "base64url").slice(0, 22)}:${chunk.length}`;
}

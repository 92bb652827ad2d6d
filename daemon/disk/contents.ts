import { execFileSync } from "node:child_process";
import { type BigIntStats, readSync } from "node:fs";
import { MIB } from "../../src/protocol/limits/units.ts";
import { type ChunkId, holeOf } from "../../src/protocol/save-format.ts";
import { firstChunk, MAX_CHUNK_BYTES } from "./chunks.ts";
import type { Packs } from "./packs.ts";

const BLOCK_BYTES = 4096n;

/** Node cannot seek to a hole, and Perl is part of every Debian. It prints where each stretch of data starts and ends. */
const LIST_DATA = `
  my ($SEEK_DATA, $SEEK_HOLE, $end) = (3, 4, 0);
  while (defined(my $start = sysseek(STDIN, $end, $SEEK_DATA))) {
    defined($end = sysseek(STDIN, $start, $SEEK_HOLE)) or last;
    printf "%d %d\\n", $start, $end;
  }
  $!{ENXIO} or die "$!\\n"`;

export function holeBytes({ size, blocks }: BigIntStats): bigint {
  return size - blocks * 512n;
}

/** Reads files, one at a time, and adds their chunks to the packs. */
export class Contents {
  readonly #packs: Packs;
  readonly #window = Buffer.allocUnsafe(2 * MIB);

  constructor(packs: Packs) {
    this.#packs = packs;
  }

  /** It reads no further than the size in `stats`, however the file grows. */
  async read(fd: number, stats: BigIntStats): Promise<ChunkId[]> {
    const size = Number(stats.size);
    const chunks: ChunkId[] = [];
    let position = 0;
    for (const [start, end] of holeBytes(stats) >= BLOCK_BYTES ? dataIn(fd) : ([[0, size]] as const)) {
      if (start >= size) break;
      if (start > position) chunks.push(holeOf(start - position));
      position = Math.min(end, size);
      await this.#readStretch(fd, start, position, chunks);
    }
    if (position < size) chunks.push(holeOf(size - position));
    return chunks;
  }

  async #readStretch(fd: number, start: number, end: number, chunks: ChunkId[]): Promise<void> {
    for (let position = start, isLast = false; !isLast; ) {
      const wanted = Math.min(this.#window.length, end - position);
      let bytes = this.#window.subarray(0, readSync(fd, this.#window, 0, wanted, position));
      isLast = bytes.length < wanted || position + wanted === end;
      // What is left of the window is read again, with what follows it.
      while (bytes.length >= (isLast ? 1 : MAX_CHUNK_BYTES)) {
        const chunk = firstChunk(bytes);
        chunks.push(await this.#packs.add(chunk));
        bytes = bytes.subarray(chunk.length);
        position += chunk.length;
      }
    }
  }
}

function dataIn(fd: number): [start: number, end: number][] {
  const listed = execFileSync("perl", ["-e", LIST_DATA], { stdio: [fd, "pipe", "pipe"], maxBuffer: Infinity });
  return Array.from(String(listed).matchAll(/(\d+) (\d+)/g), ([, start, end]) => [Number(start), Number(end)]);
}

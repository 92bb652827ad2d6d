import type { RawPath } from "./raw-path.ts";

// What a save of format 2 keeps in R2. A change to any of it needs a new `format`.
//
// Files are cut into chunks, and chunks are stored together in packs. The manifest lists every file with its chunks.
// It is cut into chunks too, and the root is one more chunk, which lists those.

/** `<hash>:<length>`. With no hash, it is a hole of that length. */
export type ChunkId = string;

export function lengthOf(chunk: ChunkId): number {
  return Number(chunk.slice(chunk.indexOf(":") + 1));
}

export function holeOf(length: number): ChunkId {
  return `:${length}`;
}

export function isHole(chunk: ChunkId): boolean {
  return chunk.startsWith(":");
}

export function sizeOf(chunks: readonly ChunkId[]): number {
  return chunks.reduce((sum, chunk) => sum + lengthOf(chunk), 0);
}

export function chunksIn(list: string): ChunkId[] {
  return list === "" ? [] : list.split(",");
}

/** A pack, before zstd compresses it: a line that lists its chunks, and then their bytes. */
export function joinPack(chunks: ReadonlyMap<ChunkId, Uint8Array>): Buffer {
  return Buffer.concat([Buffer.from(`${[...chunks.keys()].join()}\n`), ...chunks.values()]);
}

export function listIn(pack: Buffer): string {
  return pack.toString("latin1", 0, pack.indexOf("\n"));
}

export function splitPack(pack: Buffer): Map<ChunkId, Buffer> {
  const chunks = new Map<ChunkId, Buffer>();
  let offset = pack.indexOf("\n") + 1;
  for (const chunk of chunksIn(listIn(pack))) {
    chunks.set(chunk, pack.subarray(offset, offset + lengthOf(chunk)));
    offset += lengthOf(chunk);
  }
  return chunks;
}

export interface Attributes {
  /** A folder, a file or a symlink. */
  readonly kind: "d" | "f" | "l";
  readonly mode: number;
  readonly mtimeMicros: number;
  /** The same for all the names of a file that has several, and else empty. */
  readonly linkGroup: string;
  /** A file's list of chunks, or a symlink's target in base64url. */
  readonly content: string;
}

/** All that the manifest says of an entry but its name. It holds no slash. */
export type Head = string;

export function headOf({ kind, mode, mtimeMicros, linkGroup, content }: Attributes): Head {
  return `${kind} ${mode} ${mtimeMicros} ${linkGroup} ${content}`;
}

export function attributesOf(head: Head): Attributes {
  const [kind, mode, mtime, linkGroup = "", content = ""] = head.split(" ");
  return { kind: kind as Attributes["kind"], mode: Number(mode), mtimeMicros: Number(mtime), linkGroup, content };
}

export function chunksOf(head: Head): ChunkId[] {
  return head.startsWith("f") ? chunksIn(head.slice(head.lastIndexOf(" ") + 1)) : [];
}

/**
 * The manifest is a list of records, each `<head>/<name>`. A folder's is followed by those of its entries, in the order
 * of their names, and then by an empty one. So a folder that is renamed changes one record. A saved folder has its own name, as
 * `workspace`.
 */
export const RECORD_SEPARATOR = "\0";
export const END_OF_FOLDER = "";

export function recordOf(head: Head, name: RawPath): string {
  return `${head}/${name}`;
}

export function headIn(record: string): Head {
  return record.slice(0, record.indexOf("/"));
}

export function nameIn(record: string): RawPath {
  return record.slice(record.indexOf("/") + 1);
}

/** Puts the manifest together from the chunks of the packs that hold it. */
export function manifestFrom(root: ChunkId, chunks: ReadonlyMap<ChunkId, Buffer>): string {
  const textOf = (chunk: ChunkId): string => {
    const bytes = chunks.get(chunk);
    if (!bytes) throw new Error("a part of the save's list of files is in none of its packs");
    return bytes.toString("latin1");
  };
  return chunksIn(textOf(root)).map(textOf).join("");
}

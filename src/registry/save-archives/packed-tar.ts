import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { zstdDecompressSync } from "node:zlib";
import { SAVED_FOLDERS } from "../../protocol/daemon/saved-folders.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { limits } from "../../protocol/limits/index.ts";
import { MIB } from "../../protocol/limits/units.ts";
import { keyOf, type PackedSave, sha256OfPack } from "../../protocol/save.ts";
import * as format from "../../protocol/save-format.ts";
import { END_OF_ARCHIVE_BYTES, padding, tarHeader } from "./tar-header.ts";

/** How much of a large file is gathered from its packs at once. */
const BATCH_BYTES = 16 * MIB;

/** No more than this is kept of a file, as the Worker's memory must hold one for each. */
interface Entry {
  /** The path of its folder. Absent for a saved folder, whose `record` has its whole path for a name. */
  readonly folder?: string | undefined;
  readonly record: string;
}

interface Plan {
  /** The files that are a single chunk, by that chunk. */
  readonly small: Map<format.ChunkId, Entry[]>;
  readonly others: Entry[];
  /** For each chunk of the others, its pack, once that has been seen. */
  readonly packOf: Map<format.ChunkId, string | undefined>;
}

/**
 * A save's files as one tar archive. The small ones come in the order of their packs, so that each pack is read once for
 * them all. Folders come last, as tar would else make one read-only before it is filled.
 */
export async function* tarOf(bucket: R2Bucket, save: PackedSave): AsyncGenerator<Uint8Array> {
  const { small, others, packOf } = await planOf(bucket, save);
  const firstNames = new Map<format.Head, string>();
  for (const { name } of save.filePacks) {
    for (const [chunk, bytes] of await readPack(bucket, name)) {
      if (packOf.has(chunk)) packOf.set(chunk, name);
      for (const entry of small.get(chunk) ?? []) yield* member(entry, firstNames, () => [bytes]);
      small.delete(chunk);
    }
  }
  if (small.size > 0) throw damaged("a file is in none of its packs");
  for (const entry of others) yield* member(entry, firstNames, (chunks) => gather(bucket, chunks, packOf));
  yield new Uint8Array(END_OF_ARCHIVE_BYTES);
}

/** The length of what `tarOf` gives. It reads only the manifest. */
export async function sizeOfTar(bucket: R2Bucket, save: PackedSave): Promise<number> {
  const { small, others } = await planOf(bucket, save);
  const firstNames = new Map<format.Head, string>();
  let size = END_OF_ARCHIVE_BYTES;
  function count(chunks: format.ChunkId[]): Buffer[] {
    size += format.sizeOf(chunks);
    return [];
  }
  for (const entry of [...small.values(), others].flat())
    for await (const { length } of member(entry, firstNames, count)) size += length;
  return size;
}

async function planOf(bucket: R2Bucket, save: PackedSave): Promise<Plan> {
  const small = new Map<format.ChunkId, Entry[]>();
  const others: Entry[] = [];
  const packOf = new Map<format.ChunkId, string | undefined>();
  for (const entry of entriesOf(await readManifest(bucket, save))) {
    const chunks = format.chunksOf(format.headIn(entry.record));
    const [only] = chunks;
    if (only && chunks.length === 1 && !format.isHole(only)) {
      const same = small.get(only);
      if (same) same.push(entry);
      else small.set(only, [entry]);
    } else {
      others.push(entry);
      for (const chunk of chunks) packOf.set(chunk, undefined);
    }
  }
  return { small, others: others.reverse(), packOf };
}

async function readManifest(bucket: R2Bucket, { root, manifestPacks }: PackedSave): Promise<string> {
  const chunks = new Map<format.ChunkId, Buffer>();
  let size = 0;
  for (const { name } of manifestPacks) {
    for (const [id, bytes] of await readPack(bucket, name)) {
      chunks.set(id, bytes);
      size += bytes.length;
    }
    if (size > limits.exportedFileListBytes)
      throw new PaddockError("too_large", "It has too many files for an export. Download its folders with paddock cp.");
  }
  return format.manifestFrom(root, chunks);
}

function* entriesOf(manifest: string): Generator<Entry> {
  const roots = SAVED_FOLDERS.values();
  const folders: string[] = [];
  for (const record of manifest.split(format.RECORD_SEPARATOR)) {
    if (record === format.END_OF_FOLDER) folders.pop();
    else {
      const folder = folders.at(-1);
      const asRoot = (): string => format.recordOf(format.headIn(record), String(roots.next().value).slice(1));
      const entry = { folder, record: folder === undefined ? asRoot() : record };
      if (record.startsWith("d")) folders.push(pathOf(entry));
      yield entry;
    }
  }
}

function pathOf({ folder, record }: Entry): string {
  return folder === undefined ? format.nameIn(record) : `${folder}/${format.nameIn(record)}`;
}

async function* member(
  entry: Entry,
  firstNames: Map<format.Head, string>,
  read: (chunks: format.ChunkId[]) => Iterable<Buffer> | AsyncIterable<Buffer>,
): AsyncGenerator<Uint8Array> {
  const [path, head] = [pathOf(entry), format.headIn(entry.record)];
  const { kind, mode, mtimeMicros, linkGroup, content } = format.attributesOf(head);
  const fields = { path, mtime: (mtimeMicros / 1e6).toFixed(6) };
  const firstName = firstNames.get(head);
  if (kind === "d") return yield tarHeader({ type: "5", mode, fields });
  if (firstName) return yield tarHeader({ type: "1", mode, fields: { ...fields, linkpath: firstName } });
  if (kind === "l") {
    const linkpath = Buffer.from(content, "base64url").toString("latin1");
    return yield tarHeader({ type: "2", mode, fields: { ...fields, linkpath } });
  }
  if (linkGroup) firstNames.set(head, path);

  const chunks = format.chunksIn(content);
  const data = chunks.filter((chunk) => !format.isHole(chunk));
  const map = data.length < chunks.length ? sparseMap(chunks) : Buffer.alloc(0);
  const sparse = map.length > 0 && {
    "GNU.sparse.major": 1,
    "GNU.sparse.minor": 0,
    "GNU.sparse.name": path,
    "GNU.sparse.realsize": format.sizeOf(chunks),
  };
  const size = map.length + format.sizeOf(data);
  yield Buffer.concat([tarHeader({ type: "0", mode, fields: { ...fields, size, ...sparse } }), map]);
  yield* read(data);
  if (padding(size).length > 0) yield padding(size);
}

/** GNU tar's list of where each stretch of data starts, and its length. An empty one marks the end of the file. */
function sparseMap(chunks: readonly format.ChunkId[]): Buffer {
  const stretches: [start: number, length: number][] = [[0, 0]];
  for (const chunk of chunks) {
    const last = stretches.at(-1) as [number, number];
    if (format.isHole(chunk)) stretches.push([last[0] + last[1] + format.lengthOf(chunk), 0]);
    else last[1] += format.lengthOf(chunk);
  }
  const listed = stretches.filter(([, length], index) => length > 0 || index === stretches.length - 1);
  const map = Buffer.from(`${[listed.length, ...listed.flat()].join("\n")}\n`);
  return Buffer.concat([map, padding(map.length)]);
}

async function* gather(
  bucket: R2Bucket,
  chunks: readonly format.ChunkId[],
  packOf: ReadonlyMap<format.ChunkId, string | undefined>,
): AsyncGenerator<Buffer> {
  for (let next = 0; next < chunks.length; ) {
    const batch: format.ChunkId[] = [];
    for (let bytes = 0; bytes < BATCH_BYTES && next < chunks.length; bytes += format.lengthOf(batch.at(-1) as string))
      batch.push(chunks[next++] as string);
    const found = new Map<format.ChunkId, Buffer>();
    for (const [name, wanted] of Map.groupBy(batch, (chunk) => packOf.get(chunk))) {
      if (name === undefined) throw damaged("a file is in none of its packs");
      const pack = await readPack(bucket, name);
      // A copy, so that the rest of the pack can be freed.
      for (const chunk of wanted) found.set(chunk, Buffer.from(pack.get(chunk) as Buffer));
    }
    for (const chunk of batch) yield found.get(chunk) as Buffer;
  }
}

async function readPack(bucket: R2Bucket, name: string): Promise<Map<format.ChunkId, Buffer>> {
  const bytes = await (await bucket.get(keyOf(name)))?.bytes();
  if (!bytes) throw damaged(`pack ${name} is missing from the bucket`);
  if (createHash("sha256").update(bytes).digest("hex") !== sha256OfPack(name))
    throw damaged(`pack ${name} does not match its SHA-256`);
  return format.splitPack(zstdDecompressSync(bytes, { maxOutputLength: limits.savePackBytes }));
}

function damaged(reason: string): PaddockError {
  return new PaddockError("unavailable", `The save is damaged: ${reason}.`);
}

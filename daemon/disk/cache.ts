import { readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import type { StoredTree } from "../../src/protocol/daemon/disk.ts";
import { chunksIn, chunksOf, type Head, headIn, isHole, RECORD_SEPARATOR } from "../../src/protocol/save-format.ts";
import type { PackIndex } from "./packs.ts";

/** What the tool remembers of its last save or restore. Without it, the next save reads and sends everything. */
export interface Cache {
  readonly root: string;
  readonly manifest: string;
  /** One for each of the manifest's records, and joined as those are. It is empty if the file must be read again. */
  readonly stamps: string;
  readonly manifestPacks: PackIndex;
  readonly filePacks: PackIndex;
}

const NO_CACHE: Cache = { root: "", manifest: "", stamps: "", manifestPacks: new Map(), filePacks: new Map() };

export function readCache(folder: string): Cache {
  const path = join(folder, "cache");
  // Not `existsSync`, which asks without the capability that lets the tool in.
  return statSync(path, { throwIfNoEntry: false }) ? deserialize(readFileSync(path)) : NO_CACHE;
}

/** A full disk must still be saved. It keeps the older cache, which is true as far as it goes. */
export function writeCache(folder: string, cache: Cache): void {
  const draft = join(folder, "cache.new");
  try {
    writeFileSync(draft, serialize(cache));
    renameSync(draft, join(folder, "cache"));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOSPC") throw error;
    rmSync(draft, { force: true });
  }
}

export function dropCache(folder: string): void {
  rmSync(join(folder, "cache"), { force: true });
}

/** What a new save can build on. */
export interface Base extends Pick<Cache, "manifestPacks" | "filePacks"> {
  /** The entries that need not be read again, by their stamps. */
  readonly heads: Map<string, Head>;
}

/** The cache may be of a save that the Worker never recorded, whose packs are gone. Only those of `recorded` count. */
export function baseOf(cache: Cache, recorded: StoredTree | undefined): Base {
  const names = new Set(recorded && [...recorded.manifestPacks, ...recorded.filePacks]);
  const recordedIn = (index: PackIndex): PackIndex => new Map([...index].filter(([name]) => names.has(name)));
  const filePacks = recordedIn(cache.filePacks);

  const heads = new Map<string, Head>();
  const stamps = cache.stamps.split(RECORD_SEPARATOR);
  cache.manifest.split(RECORD_SEPARATOR).forEach((record, index) => {
    if (stamps[index]) heads.set(stamps[index], headIn(record));
  });
  if (filePacks.size < cache.filePacks.size) {
    const stored = new Set([...filePacks.values()].flatMap(chunksIn));
    for (const [stamp, head] of heads)
      if (!chunksOf(head).every((chunk) => isHole(chunk) || stored.has(chunk))) heads.delete(stamp);
  }
  return { heads, filePacks, manifestPacks: recordedIn(cache.manifestPacks) };
}

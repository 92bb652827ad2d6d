import { basename } from "node:path";
import type { DiskReply, DiskRequests, StoredTree } from "../../src/protocol/daemon/disk.ts";
import { MIB } from "../../src/protocol/limits/units.ts";
import { pathBytes } from "../../src/protocol/raw-path.ts";
import { chunksOf, END_OF_FOLDER, type Head, RECORD_SEPARATOR, recordOf } from "../../src/protocol/save-format.ts";
import { DamagedPack } from "./bucket.ts";
import { baseOf, type Cache, dropCache, readCache, writeCache } from "./cache.ts";
import { capture } from "./capture.ts";
import { Contents } from "./contents.ts";
import { Hold } from "./hold.ts";
import { Packs } from "./packs.ts";
import type { Entry } from "./scan.ts";
import type { Surroundings } from "./surroundings.ts";

const FILE_PACK_BYTES = 8 * MIB;
/** Smaller, as every save replaces a little of the manifest, and rewriting a pack of it must stay cheap. */
const MANIFEST_PACK_BYTES = MIB;
/** A snapshot may be a layer of an image, which puts its own folders in front of a path and takes this prefix for a deletion. */
const LONG_PATH_BYTES = 2048;
const WHITEOUT_PREFIX = ".wh.";

/** Sends the chunks that the last save lacks. The result needs no earlier save, only some of their packs. */
export async function save(surroundings: Surroundings, request: DiskRequests["save"]): Promise<DiskReply<"save">> {
  const { bucket, stateFolder } = surroundings;
  const { saveId } = request;
  const cache = readCache(stateFolder);
  const base = baseOf(cache, request.base);
  const hold = new Hold(surroundings);
  const shared = { bucket, saveId, stateFolder, isUrgent: () => hold.isOn };
  const filePacks = new Packs({ ...shared, packBytes: FILE_PACK_BYTES, index: base.filePacks });
  const manifestPacks = new Packs({ ...shared, packBytes: MANIFEST_PACK_BYTES, index: base.manifestPacks });

  const scan = await capture(surroundings, hold, { contents: new Contents(filePacks), heads: base.heads });
  const { manifest, stamps, heads, hasAwkwardPaths } = describe(scan.roots);
  const facts = { live: !scan.isExact, fitsSnapshot: !hasAwkwardPaths && !scan.hasLargeHoles };
  if (request.base?.root === cache.root && manifest === cache.manifest) {
    if (stamps !== cache.stamps) writeCache(stateFolder, { ...cache, stamps });
    return { ...request.base, ...facts };
  }

  const storeManifest = async (): Promise<string> => {
    const chunks = await manifestPacks.addAll(pathBytes(manifest));
    const root = await manifestPacks.add(Buffer.from(chunks.join()));
    await manifestPacks.finish(new Set([root, ...chunks]));
    return root;
  };
  try {
    const [root] = await Promise.all([storeManifest(), filePacks.finish(new Set(heads.flatMap(chunksOf)))]);
    const saved = { root, manifest, stamps, manifestPacks: manifestPacks.index, filePacks: filePacks.index };
    writeCache(stateFolder, saved);
    return { ...treeOf(saved), ...facts };
  } catch (error) {
    // The files are still here, so the next save sends them all afresh.
    if (error instanceof DamagedPack) dropCache(stateFolder);
    throw error;
  }
}

function treeOf({ root, manifestPacks, filePacks }: Cache): StoredTree {
  return { root, manifestPacks: [...manifestPacks.keys()], filePacks: [...filePacks.keys()] };
}

interface Description extends Pick<Cache, "manifest" | "stamps"> {
  readonly heads: Head[];
  readonly hasAwkwardPaths: boolean;
}

function describe(roots: readonly Entry[]): Description {
  const [records, stamps, heads]: [string[], string[], Head[]] = [[], [], []];
  let hasAwkwardPaths = false;
  function add({ name, head, stamp, folder }: Entry, parentBytes: number): void {
    const pathLength = parentBytes + 1 + name.length;
    hasAwkwardPaths ||= pathLength > LONG_PATH_BYTES || name.startsWith(WHITEOUT_PREFIX);
    records.push(recordOf(head, name));
    stamps.push(stamp);
    heads.push(head);
    if (!folder) return;
    for (const entry of folder.entries ?? []) add(entry, pathLength);
    records.push(END_OF_FOLDER);
    stamps.push("");
  }
  for (const root of roots) add({ ...root, name: basename(root.name) }, 0);
  return { manifest: records.join(RECORD_SEPARATOR), stamps: stamps.join(RECORD_SEPARATOR), heads, hasAwkwardPaths };
}

import * as fs from "node:fs";
import { basename, join } from "node:path";
import type { DiskReply, StoredTree } from "../../src/protocol/daemon/disk.ts";
import * as format from "../../src/protocol/save-format.ts";
import { type Bucket, readPack } from "./bucket.ts";
import { adopt } from "./check.ts";
import type { PackIndex } from "./packs.ts";
import { StagedFiles } from "./staged-files.ts";
import type { Surroundings } from "./surroundings.ts";
import { entriesIn, type Location, locationIn, whileOpen } from "./tree.ts";

const DOWNLOADS_AT_ONCE = 4;

/** Reads each pack once, in any order. The saved folders are touched only when every file is whole. */
export async function restore(surroundings: Surroundings, tree: StoredTree): Promise<DiskReply<"restore">> {
  const { bucket, roots, stateFolder } = surroundings;
  const manifestChunks = new Map<format.ChunkId, Buffer>();
  const manifestPacks = await readPacks(bucket, tree.manifestPacks, (id, bytes) => manifestChunks.set(id, bytes));
  const manifest = format.manifestFrom(tree.root, manifestChunks);
  const records = manifest.split(format.RECORD_SEPARATOR);

  const staged = new StagedFiles(join(stateFolder, "restore"), records);
  const filePacks = await readPacks(bucket, tree.filePacks, (id, bytes) => staged.write(id, bytes));
  staged.requireWhole();
  place(records, roots, staged);
  staged.remove();

  if (await adopt(surroundings, { root: tree.root, manifest, manifestPacks, filePacks })) return {};
  throw new Error("the restored files are not as the save lists them");
}

async function readPacks(
  bucket: Bucket,
  names: readonly string[],
  take: (id: format.ChunkId, bytes: Buffer) => void,
): Promise<PackIndex> {
  const index: PackIndex = new Map();
  const queue = names.values();
  const download = async (): Promise<void> => {
    for (const name of queue) {
      const chunks = await readPack(bucket, name);
      index.set(name, [...chunks.keys()].join());
      for (const [id, bytes] of chunks) take(id, bytes);
    }
  };
  await Promise.all(Array.from({ length: DOWNLOADS_AT_ONCE }, download));
  return index;
}

/** It makes every entry new, inside a folder that it has open, so no name or symlink can lead it outside. */
function place(records: readonly string[], roots: readonly string[], staged: StagedFiles): void {
  let next = 0;

  function fill(folder: Location): void {
    whileOpen(folder, fs.constants.O_DIRECTORY, (fd) => {
      for (let index = next++; records[index]; index = next++) {
        const record = records[index] as string;
        const name = format.nameIn(record);
        if (/^\.{0,2}$|\//.test(name)) throw new Error("the save lists a name that no file can have");
        const location = locationIn(fd, name);
        const attributes = format.attributesOf(format.headIn(record));
        if (attributes.kind === "f") staged.move(index, location);
        else if (attributes.kind === "l") fs.symlinkSync(Buffer.from(attributes.content, "base64url"), location);
        else {
          fs.mkdirSync(location);
          fill(location);
        }
        setAttributes(location, attributes);
      }
    });
  }

  for (const root of roots) {
    const record = records[next++] ?? "";
    if (format.nameIn(record) !== basename(root)) throw new Error(`the save does not list ${root}`);
    empty(root);
    fill(root);
    setAttributes(root, format.attributesOf(format.headIn(record)));
  }
}

function setAttributes(location: Location, { kind, mode, mtimeMicros }: format.Attributes): void {
  if (kind !== "l") fs.chmodSync(location, mode);
  // The half makes up for rounding down. As text, since Node takes a negative number for "now".
  const seconds = String((mtimeMicros + (mtimeMicros < 0 ? 0 : 0.5)) / 1e6);
  fs.lutimesSync(location, seconds, seconds);
}

/** Unlike `rmSync`, it reaches below the longest path that the kernel takes. */
function empty(folder: Location): void {
  whileOpen(folder, fs.constants.O_DIRECTORY, (fd) => {
    for (const [name, stats] of entriesIn(fd)) {
      const location = locationIn(fd, name);
      if (stats.isDirectory()) {
        empty(location);
        fs.rmdirSync(location);
      } else fs.unlinkSync(location);
    }
  });
}

import { createHash } from "node:crypto";
import { constants, fstatSync } from "node:fs";
import type { DiskReply, DiskRequests } from "../../src/protocol/daemon/disk.ts";
import { isWithin } from "../../src/protocol/paths.ts";
import { pathBytes, rawPath } from "../../src/protocol/raw-path.ts";
import { type Entry, inFolder, LONG_PATH_BYTES, linkTarget, rootEntry } from "./tree.ts";

type Request = DiskRequests["inspect"] & { roots: string[] };

/** Hashes what every faithful copy of the folders has in common, and says whether anything has changed `since`. */
export function inspect({ roots, since = Number.POSITIVE_INFINITY, separate }: Request): DiskReply<"inspect"> {
  const hash = createHash("sha256");
  const setApart = separate?.map(rawPath);
  let changed = false;

  function visit(entry: Entry): void {
    const { path, stats } = entry;
    if (path.length > LONG_PATH_BYTES && setApart?.some((each) => isWithin(path, each)) === false)
      throw new Error(`A very long path was made during the save, in ${pathBytes(path.slice(0, 200))}`);
    changed ||= stats.ctimeMs >= since;
    hash.update(`${entry.name}\0${describe(entry)}\0`, "latin1");
    if (!stats.isDirectory()) return;
    inFolder(entry, (entries, fd) => {
      for (const each of entries) visit(each);
      // Again, in case something left this folder before it was looked at.
      changed ||= fstatSync(fd).ctimeMs >= since;
    });
    hash.update("/");
  }

  for (const root of roots) visit(rootEntry(root));
  return { fingerprint: hash.digest("hex"), changed };
}

/** A snapshot keeps only whole seconds, and neither a folder's size nor its time. */
function describe({ stats, location }: Entry): string {
  if (stats.isSymbolicLink()) return `link ${linkTarget(location)}`;
  const mode = stats.mode & (constants.S_IFMT | 0o777);
  return stats.isFile() ? `${mode} ${stats.size} ${Math.floor(stats.mtimeMs / 1000)}` : `${mode}`;
}

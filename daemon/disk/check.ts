import { type BigIntStats, constants } from "node:fs";
import { basename } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type { DiskReply } from "../../src/protocol/daemon/disk.ts";
import type { RawPath } from "../../src/protocol/raw-path.ts";
import * as format from "../../src/protocol/save-format.ts";
import { type Cache, readCache, writeCache } from "./cache.ts";
import type { Surroundings } from "./surroundings.ts";
import {
  CLOCK_TICK_MS,
  entriesIn,
  kindOf,
  type Location,
  linkTarget,
  locationIn,
  stampOf,
  statsAt,
  whileOpen,
} from "./tree.ts";

type Place = Pick<Surroundings, "roots" | "stateFolder">;

/** Says which save a snapshot's files match, if they match the one that was made with it. */
export async function check(place: Place): Promise<DiskReply<"check">> {
  const cache = readCache(place.stateFolder);
  return (await adopt(place, cache)) ? { root: cache.root } : {};
}

/**
 * Compares the disk's names and metadata with the manifest. If they agree, it notes the files' new stamps, so that the next
 * save reads none of them. Nothing of the agent's may have run on this disk.
 */
export async function adopt({ roots, stateFolder }: Place, cache: Omit<Cache, "stamps">): Promise<boolean> {
  const records = cache.manifest.split(format.RECORD_SEPARATOR);
  const stamps: string[] = [];
  let newestMs = 0n;

  function matches(name: RawPath, stats: BigIntStats | undefined, location: Location): boolean {
    if (!stats || !kindOf(stats)) return true;
    const record = records[stamps.length];
    if (!record || format.nameIn(record) !== name || !isAsDescribed(format.headIn(record), stats, location))
      return false;
    stamps.push(stampOf(stats));
    if (stats.ctimeMs > newestMs) newestMs = stats.ctimeMs;
    if (!stats.isDirectory()) return true;
    const allMatch = whileOpen(location, constants.O_DIRECTORY, (fd) =>
      entriesIn(fd).every(([each, itsStats]) => matches(each, itsStats, locationIn(fd, each))),
    );
    return allMatch === true && records[stamps.push("") - 1] === format.END_OF_FOLDER;
  }

  if (!roots.every((root) => matches(basename(root), statsAt(root), root)) || stamps.length !== records.length)
    return false;
  writeCache(stateFolder, { ...cache, stamps: stamps.join(format.RECORD_SEPARATOR) });
  // A write within the same tick would leave a stamp as it is.
  if (Date.now() - Number(newestMs) < CLOCK_TICK_MS) await delay(CLOCK_TICK_MS);
  return true;
}

/** A snapshot keeps only whole seconds, and not a folder's time. */
function isAsDescribed(head: format.Head, stats: BigIntStats, location: Location): boolean {
  const { kind, mode, mtimeMicros, content } = format.attributesOf(head);
  if (kind !== kindOf(stats)) return false;
  if (kind === "l") return content === linkTarget(location);
  if ((mode & 0o777) !== (Number(stats.mode) & 0o777)) return false;
  if (kind === "d") return true;
  const isSameTime = Math.abs(mtimeMicros / 1000 - Number(stats.mtimeMs)) <= 1000;
  return isSameTime && format.sizeOf(format.chunksIn(content)) === Number(stats.size);
}

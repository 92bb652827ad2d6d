import { isUtf8 } from "node:buffer";
import { readdirSync, statfsSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import type { DiskReply } from "../../src/protocol/daemon/disk.ts";
import { limits } from "../../src/protocol/limits/index.ts";
import { isWithin } from "../../src/protocol/paths.ts";
import { pathBytes } from "../../src/protocol/raw-path.ts";
import { flushMappedFiles } from "./mapped-files.ts";
import { type Entry, inFolder, isSparse, LONG_PATH_BYTES, rootEntry, storedBytes } from "./tree.ts";

/** The kernel stamps files from a clock that lags the real one by up to a tick. */
const CLOCK_TICK_MS = 20;

/** Finds what the backup helper would get wrong: it fills a sparse file's holes, and fails on a very long path. */
export async function survey({ roots }: { roots: string[] }): Promise<DiskReply<"survey">> {
  const separate = roots.flatMap((root) => {
    const entry = rootEntry(root);
    const paths = awkwardPaths(entry).map((path) => excludablePart(path, entry.path));
    return shortenToFit(paths, entry.path, limits.separatePathsBytes / roots.length);
  });
  const since = Date.now();
  await delay(CLOCK_TICK_MS);
  flushMappedFiles(roots);
  const empty = roots.filter((root) => readdirSync(root).length === 0);
  return { since, separate: separate.map((path) => pathBytes(path).toString()), empty };
}

function awkwardPaths(root: Entry): string[] {
  const { bavail, bsize } = statfsSync(root.location);
  // A patch is a copy. A sparse file too full for that stays in the backup, so that the save still succeeds.
  let room = (bavail * bsize) / 3;
  const paths: string[] = [];
  function visit(entry: Entry): void {
    const { path, stats } = entry;
    if (path.length > LONG_PATH_BYTES) paths.push(path);
    else if (isSparse(stats) && storedBytes(stats) <= room) {
      room -= storedBytes(stats);
      paths.push(path);
    } else if (stats.isDirectory()) {
      inFolder(entry, (entries) => {
        for (const each of entries) visit(each);
      });
    }
  }
  visit(root);
  return paths;
}

/** The path, or its nearest folder, that an exclusion pattern can name with no escapes. */
function excludablePart(path: string, root: string): string {
  const names = path.slice(root.length + 1).split("/");
  const odd = names.findIndex(
    (name) => !isUtf8(pathBytes(name)) || /[\\*?[\]{}\p{Cc}]|\s$/u.test(`${pathBytes(name)}`),
  );
  return [root, ...(odd < 0 ? names : names.slice(0, odd))].join("/");
}

/** Replaces the deepest paths with their folders until the list is short enough. None that is left lies in another. */
function shortenToFit(paths: string[], root: string, maxBytes: number): string[] {
  const unique = [...new Set(paths)];
  if (JSON.stringify(unique).length <= maxBytes)
    return unique.filter((path) => !unique.some((other) => other !== path && isWithin(path, other)));
  const deepest = unique.reduce((most, path) => Math.max(most, path.split("/").length), 0);
  const shorter = unique.map((path) => (path === root ? path : path.split("/", deepest - 1).join("/")));
  return shortenToFit(shorter, root, maxBytes);
}

import { closeSync, constants, lstatSync, openSync, readdirSync, readlinkSync, type Stats } from "node:fs";
import { MIB } from "../../src/protocol/limits/units.ts";
import { pathBytes, rawPath } from "../../src/protocol/raw-path.ts";

// A name need not be UTF-8, so names and paths here are Latin-1 strings: one character for each byte.

/** A longer path is not trusted to a snapshot or a backup, which put their own folders in front of it. */
export const LONG_PATH_BYTES = 2048;
const HOLE_BYTES = MIB;

/** A file, a folder or a symlink. Sockets and pipes are not saved. */
export interface Entry {
  readonly name: string;
  readonly path: string;
  /** How to reach it while its folder is open. It is short however deep the entry lies, and passes no symlink. */
  readonly location: Buffer;
  readonly stats: Stats;
}

export function locationIn(folder: number, name = ""): Buffer {
  return pathBytes(`/proc/self/fd/${folder}/${name}`);
}

export function rootEntry(root: string): Entry {
  return { name: "", path: rawPath(root), location: Buffer.from(root), stats: lstatSync(root) };
}

/** Runs `work` on an open file or folder. Gives undefined if that has just been removed, or replaced by a symlink. */
export function whileOpen<T>(location: Buffer, flags: number, work: (fd: number) => T): T | undefined {
  const fd = unlessReplaced(() => openSync(location, flags | constants.O_NOFOLLOW | constants.O_NONBLOCK));
  if (fd === undefined) return undefined;
  try {
    return work(fd);
  } finally {
    closeSync(fd);
  }
}

export function linkTarget(location: Buffer): string | undefined {
  return unlessReplaced(() => readlinkSync(location, "latin1"));
}

/** The sandbox may be at work, so an entry can go, or become something else, just after it was listed. */
function unlessReplaced<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (/^(ENOENT|ENOTDIR|ELOOP|EINVAL)$/.test(String((error as NodeJS.ErrnoException).code))) return undefined;
    throw error;
  }
}

export function namesIn(folder: number): string[] {
  return unlessReplaced(() => readdirSync(locationIn(folder), "latin1").sort()) ?? [];
}

/** Runs `work` on a folder's entries, in the order of their names. */
export function inFolder<T>(folder: Entry, work: (entries: Iterable<Entry>, fd: number) => T): T | undefined {
  return whileOpen(folder.location, constants.O_DIRECTORY, (fd) => work(entriesIn(fd, folder.path), fd));
}

function* entriesIn(folder: number, path: string): Generator<Entry> {
  for (const name of namesIn(folder)) {
    const location = locationIn(folder, name);
    const stats = lstatSync(location, { throwIfNoEntry: false });
    if (stats?.isFile() || stats?.isDirectory() || stats?.isSymbolicLink())
      yield { name, path: `${path}/${name}`, location, stats };
  }
}

/** What a file takes on the disk. */
export function storedBytes({ blocks }: Stats): number {
  return blocks * 512;
}

export function isSparse(stats: Stats): boolean {
  return stats.isFile() && stats.size - storedBytes(stats) >= HOLE_BYTES;
}

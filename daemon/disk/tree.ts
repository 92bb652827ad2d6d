import { type BigIntStats, closeSync, constants, lstatSync, openSync, readdirSync, readlinkSync } from "node:fs";
import { pathBytes, type RawPath } from "../../src/protocol/raw-path.ts";

/** How to reach an entry while its folder is open. It is short however deep the entry lies, and passes no symlink. */
export type Location = string | Buffer;

/** The kernel stamps files from a clock that lags the real one by up to a tick. */
export const CLOCK_TICK_MS = 20;

export function locationIn(folder: number, name: RawPath): Location {
  return locationOf(`/proc/self/fd/${folder}/${name}`);
}

function locationOf(path: RawPath): Location {
  return /[\x80-\xff]/.test(path) ? pathBytes(path) : path;
}

/** Undefined if it has just been removed, or replaced by a symlink. */
export function open(location: Location, flags: number): number | undefined {
  return unlessReplaced(() => openSync(location, flags | constants.O_NOFOLLOW | constants.O_NONBLOCK));
}

export function whileOpen<T>(location: Location, flags: number, work: (fd: number) => T): T | undefined {
  const fd = open(location, flags);
  if (fd === undefined) return undefined;
  try {
    return work(fd);
  } finally {
    closeSync(fd);
  }
}

export function statsAt(location: Location): BigIntStats | undefined {
  return lstatSync(location, { bigint: true, throwIfNoEntry: false });
}

/** A folder's entries, in the order of their names. One that goes meanwhile is left out. */
export function entriesIn(folder: number): [name: RawPath, stats: BigIntStats][] {
  const home = process.cwd();
  // Reaching each entry through /proc would take twice as long.
  process.chdir(`/proc/self/fd/${folder}`);
  try {
    const entries: [RawPath, BigIntStats][] = [];
    for (const name of unlessReplaced(() => readdirSync(".", "latin1").sort()) ?? []) {
      const stats = statsAt(locationOf(name));
      if (stats) entries.push([name, stats]);
    }
    return entries;
  } finally {
    process.chdir(home);
  }
}

export function linkTarget(location: Location): string | undefined {
  return unlessReplaced(() => readlinkSync(location, "base64url"));
}

const KINDS = { [constants.S_IFDIR]: "d", [constants.S_IFREG]: "f", [constants.S_IFLNK]: "l" } as const;

/** Undefined for a socket or a pipe, which are not saved. */
export function kindOf({ mode }: BigIntStats): "d" | "f" | "l" | undefined {
  return KINDS[Number(mode) & constants.S_IFMT];
}

export function identityOf({ dev, ino }: BigIntStats): string {
  return `${dev}:${ino}`;
}

/** Any change to a file moves its change time, and no program can set that back. So the same stamp means the same file. */
export function stampOf({ dev, ino, ctimeNs, size }: BigIntStats): string {
  return `${dev}:${ino}:${ctimeNs}:${size}`;
}

/** The sandbox may be at work, so an entry can go, or become something else, just after it was listed. */
function unlessReplaced<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (/^(ENOENT|ENOTDIR|ELOOP|EINVAL|ENXIO)$/.test(String((error as NodeJS.ErrnoException).code))) return undefined;
    throw error;
  }
}

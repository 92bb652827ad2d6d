import { type Dirent, lstatSync, readlinkSync, type Stats } from "node:fs";
import { basename } from "node:path";
import type { FileEntry } from "../../../src/protocol/api/files.ts";
import { isoTime } from "../../../src/protocol/fields.ts";
import { bytesOfPath } from "./spelling.ts";

/** A file can be given any time, and ISO 8601 ends with the year 9999. */
const LATEST_MS = Date.UTC(9999, 11, 31);

export function typeOf(stats: Pick<Stats | Dirent, "isFile" | "isDirectory" | "isSymbolicLink">): FileEntry["type"] {
  if (stats.isFile()) return "file";
  if (stats.isDirectory()) return "directory";
  return stats.isSymbolicLink() ? "symlink" : "other";
}

/** Describes what is now at `entry`, which callers know as `path`. */
export function describe({ entry, path }: { entry: Buffer; path: string }): FileEntry {
  const stats = lstatSync(entry);
  return {
    path,
    name: bytesOfPath(basename(path)).toString(),
    type: typeOf(stats),
    size: stats.size,
    mode: (stats.mode & 0o777).toString(8).padStart(3, "0"),
    modifiedAt: isoTime(Math.min(Math.max(stats.mtimeMs, 0), LATEST_MS)),
    ...(stats.isSymbolicLink() && { target: readlinkSync(entry) }),
  };
}

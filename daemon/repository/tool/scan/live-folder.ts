import type { Hash } from "node:crypto";
import { closeSync, constants, lstatSync, openSync, readlinkSync, readSync, type Stats } from "node:fs";
import { dirname } from "node:path";
import { MIB } from "../../../../src/protocol/limits/units.ts";
import type { RawPath } from "../../../../src/protocol/raw-path.ts";
import { onDisk } from "./files.ts";

/** Another program removed the file, or put something else in its place, since it was listed. */
const GONE = ["ENOENT", "ENOTDIR", "EISDIR", "ELOOP", "EINVAL"];
const UNREADABLE = ["EACCES", "EPERM", "ENAMETOOLONG", "EIO"];

const chunk = Buffer.allocUnsafe(MIB);

/** A working tree whose files may come and go while it is read. The calls block, which is several times quicker. */
export class LiveFolder {
  readonly folder: RawPath;
  readonly unreadable = new Set<RawPath>();
  readonly #isFolder = new Map<RawPath, boolean>([[".", true]]);

  constructor(folder: RawPath) {
    this.folder = folder;
  }

  /** The result of `read`, or undefined if the path is gone or cannot be read. */
  attempt<T>(path: RawPath, read: (file: Buffer) => T): T | undefined {
    try {
      return read(onDisk(this.folder, path));
    } catch (error) {
      const { code = "" } = error as NodeJS.ErrnoException;
      if (UNREADABLE.includes(code)) this.unreadable.add(path);
      else if (!GONE.includes(code)) throw error;
      return undefined;
    }
  }

  /** What lies behind a link to a folder is not at its path, as far as git is concerned. */
  stat(path: RawPath): Stats | undefined {
    if (!this.isFolder(dirname(path))) return undefined;
    return this.attempt(path, (file) => lstatSync(file, { throwIfNoEntry: false }));
  }

  isFolder(path: RawPath): boolean {
    const answer = this.#isFolder.get(path) ?? this.stat(path)?.isDirectory() === true;
    this.#isFolder.set(path, answer);
    return answer;
  }

  /** Adds a file's bytes, or a link's target, to a hash. */
  digest(path: RawPath, stats: Stats, hash: Hash): string | undefined {
    return this.attempt(path, (file) => {
      if (stats.isSymbolicLink()) return hash.update(readlinkSync(file, "buffer")).digest("hex");
      const descriptor = openSync(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
      try {
        for (let size = readSync(descriptor, chunk); size > 0; size = readSync(descriptor, chunk)) {
          hash.update(chunk.subarray(0, size));
        }
        return hash.digest("hex");
      } finally {
        closeSync(descriptor);
      }
    });
  }
}

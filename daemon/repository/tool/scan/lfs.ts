import { createHash } from "node:crypto";
import { existsSync, readFileSync, type Stats, statSync } from "node:fs";
import type { RawPath } from "../../../../src/protocol/raw-path.ts";
import { onDisk } from "./files.ts";
import { gitFolderOf } from "./git-folder.ts";
import type { LiveFolder } from "./live-folder.ts";

// A commit holds a pointer for each file in Git LFS, and the checkout holds the content.

const VERSION = "version https://git-lfs.github.com/spec/v1\n";
const POINTER_BYTES = 1024;

/** The pointer that would stand for this file. */
export function lfsPointer(disk: LiveFolder, path: RawPath, stats: Stats): Buffer {
  return Buffer.from(`${VERSION}oid sha256:${disk.digest(path, stats, createHash("sha256"))}\nsize ${stats.size}\n`);
}

/** Where the checkout keeps the content that `file` points to, if that is a pointer and the content was fetched. */
export function lfsContent(folder: RawPath, file: string): Buffer | undefined {
  const text = statSync(file).size <= POINTER_BYTES ? readFileSync(file, "latin1") : "";
  const oid = text.startsWith(VERSION) ? /^oid sha256:(\w{64})$/m.exec(text)?.[1] : undefined;
  const store = oid && gitFolderOf(folder)?.common;
  const content = store && onDisk(store, `lfs/objects/${oid.slice(0, 2)}/${oid.slice(2, 4)}/${oid}`);
  return content && existsSync(content) ? content : undefined;
}

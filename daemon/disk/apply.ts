import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import type { DiskReply, DiskRequests } from "../../src/protocol/daemon/disk.ts";
import { pathBytes } from "../../src/protocol/raw-path.ts";
import {
  INDEX_FILE,
  type PatchedEntry,
  type PatchedFile,
  type PatchedFolder,
  type PatchIndex,
  SPARSE_MEMBER,
} from "./patch.ts";
import { locationIn, namesIn, whileOpen } from "./tree.ts";

/** Lays a patch over the restored backups, and removes it. It follows no symlink. */
export function applyPatch({ roots, patch }: DiskRequests["apply"] & { roots: string[] }): DiskReply<"apply"> {
  const index: PatchIndex = JSON.parse(fs.readFileSync(join(patch, INDEX_FILE), "utf8"));
  for (const root of roots) {
    const entry = index.roots[root];
    if (entry) place(entry, Buffer.from(root), patch);
  }
  fs.rmSync(patch, { recursive: true });
  return {};
}

function place(entry: PatchedEntry, location: Buffer, patch: string): void {
  if (entry.type === "folder") placeFolder(entry, location, patch);
  else {
    remove(location);
    if (entry.type === "link") fs.symlinkSync(pathBytes(entry.target), location);
    else fs.linkSync(contentsOf(entry, patch), location);
  }
  if (entry.type !== "link") fs.chmodSync(location, entry.mode);
  fs.lutimesSync(location, new Date(), new Date(Math.floor(entry.mtimeMs)));
}

function placeFolder({ names, entries }: PatchedFolder, location: Buffer, patch: string): void {
  if (!fs.lstatSync(location, { throwIfNoEntry: false })?.isDirectory()) {
    remove(location);
    fs.mkdirSync(location);
  }
  whileOpen(location, fs.constants.O_DIRECTORY, (fd) => {
    const kept = new Set(names);
    if (names) for (const name of namesIn(fd)) if (!kept.has(name)) remove(locationIn(fd, name));
    for (const [name, entry] of entries) place(entry, locationIn(fd, name), patch);
  });
}

function contentsOf({ copy, sparse }: PatchedFile, patch: string): string {
  const stored = join(patch, copy);
  if (!sparse) return stored;
  const unpacked = `${stored}.unpacked`;
  if (!fs.existsSync(unpacked)) {
    execFileSync("tar", ["--extract", "--file", stored, "-C", patch]);
    fs.renameSync(join(patch, SPARSE_MEMBER), unpacked);
  }
  return unpacked;
}

/** Unlike `rmSync`, it reaches below the longest path that the kernel takes. */
function remove(location: Buffer): void {
  const stats = fs.lstatSync(location, { throwIfNoEntry: false });
  if (stats?.isDirectory()) {
    whileOpen(location, fs.constants.O_DIRECTORY, (fd) => {
      for (const name of namesIn(fd)) remove(locationIn(fd, name));
    });
    fs.rmdirSync(location);
  } else if (stats) fs.unlinkSync(location);
}

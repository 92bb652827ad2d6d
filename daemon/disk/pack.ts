import { spawnSync } from "node:child_process";
import { constants, copyFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { DiskReply, DiskRequests } from "../../src/protocol/daemon/disk.ts";
import { limits } from "../../src/protocol/limits/index.ts";
import { isWithin } from "../../src/protocol/paths.ts";
import { rawPath } from "../../src/protocol/raw-path.ts";
import { INDEX_FILE, type PatchedEntry, type PatchIndex, SPARSE_MEMBER } from "./patch.ts";
import { type Entry, inFolder, isSparse, linkTarget, namesIn, rootEntry, storedBytes, whileOpen } from "./tree.ts";

/** What a patch takes of an entry: all that is in it, itself (for a folder, its list of names), or only what it must. */
type Share = "all" | "itself" | "search" | "none";
type Chooser = (entry: Entry, folder: Entry | undefined) => Share;

interface Destination {
  readonly roots: string[];
  readonly patch: string;
}

class TooLarge extends Error {}

/** Packs the paths that the backups leave out. */
export function packSeparate(request: DiskRequests["packSeparate"] & Destination): DiskReply<"packSeparate"> {
  const separate = request.separate.map(rawPath);
  pack(request, ({ path }) => {
    if (separate.includes(path)) return "all";
    return separate.some((each) => isWithin(each, path)) ? "search" : "none";
  });
  return {};
}

/** Packs all that a backup begun at `since` may have missed or read half-written. Nothing may write meanwhile. */
export function packChanges(request: DiskRequests["packChanges"] & Destination): DiskReply<"packChanges"> {
  const isChanged = (entry: Entry | undefined): boolean => entry !== undefined && entry.stats.ctimeMs >= request.since;
  // A move marks the folder that moved and its new parent, but nothing inside it.
  const choose: Chooser = (entry, folder) => (isChanged(entry) ? (isChanged(folder) ? "all" : "itself") : "search");
  let [files, bytes] = [0, 0];
  try {
    pack(request, choose, ({ stats }) => {
      bytes += storedBytes(stats);
      if (++files > limits.savePauseFiles || bytes > limits.savePauseBytes) throw new TooLarge();
    });
    return { packed: true };
  } catch (error) {
    if (!(error instanceof TooLarge || (error as NodeJS.ErrnoException).code === "ENOSPC")) throw error;
    rmSync(request.patch, { recursive: true, force: true });
    return { packed: false };
  }
}

function pack({ roots, patch }: Destination, choose: Chooser, beforeCopy?: (file: Entry) => void): void {
  const copies = new Map<string, string>();

  function copyOnce(file: Entry): string | undefined {
    const inode = `${file.stats.dev}:${file.stats.ino}`;
    if (copies.has(inode)) return copies.get(inode);
    beforeCopy?.(file);
    return whileOpen(file.location, constants.O_RDONLY, (fd) => {
      const copy = `file-${copies.size}`;
      if (isSparse(file.stats)) archiveWithHoles(fd, join(patch, copy));
      else copyFileSync(`/proc/self/fd/${fd}`, join(patch, copy), constants.COPYFILE_FICLONE);
      copies.set(inode, copy);
      return copy;
    });
  }

  function visit(entry: Entry, share: Share): PatchedEntry | undefined {
    const { stats } = entry;
    if (share === "none" || (share === "search" && !stats.isDirectory())) return undefined;
    const attributes = { mode: stats.mode & 0o1777, mtimeMs: stats.mtimeMs };
    if (stats.isSymbolicLink()) {
      const target = linkTarget(entry.location);
      return target === undefined ? undefined : { type: "link", target, ...attributes };
    }
    if (stats.isFile()) {
      const copy = copyOnce(entry);
      return copy === undefined ? undefined : { type: "file", copy, sparse: isSparse(stats), ...attributes };
    }
    return inFolder(entry, (children, fd) => {
      const entries: [string, PatchedEntry][] = [];
      for (const child of children) {
        const packed = visit(child, share === "all" ? share : choose(child, entry));
        if (packed) entries.push([child.name, packed]);
      }
      if (share !== "search") return { type: "folder", names: namesIn(fd), entries, ...attributes };
      return entries.length > 0 ? { type: "folder", entries, ...attributes } : undefined;
    });
  }

  mkdirSync(patch);
  const packed = roots.map((root) => {
    const entry = rootEntry(root);
    return [root, visit(entry, choose(entry, undefined))];
  });
  const index: PatchIndex = { format: 1, roots: Object.fromEntries(packed) };
  writeFileSync(join(patch, INDEX_FILE), JSON.stringify(index));
}

function archiveWithHoles(fd: number, archive: string): void {
  const args = ["--create", "--sparse", "--dereference", "--file", archive, "-C", "/proc/self/fd", SPARSE_MEMBER];
  const { status, stderr } = spawnSync("tar", args, { stdio: ["ignore", "ignore", "pipe", fd] });
  // 1 means that the file changed while it was read, which the patch of changes makes good.
  if (status !== 0 && status !== 1) throw new Error(`A sparse file could not be packed: ${stderr}`);
}

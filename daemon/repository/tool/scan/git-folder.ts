import { existsSync, readFileSync, statSync } from "node:fs";
import type { RawPath } from "../../../../src/protocol/raw-path.ts";
import { onDisk } from "./files.ts";

export interface GitFolder {
  /** Has the index. */
  readonly own: RawPath;
  /** Has the objects. It is another folder only for a worktree. */
  readonly common: RawPath;
}

/** Finds a working tree's git folder without asking git, which would obey settings such as `core.worktree`. */
export function gitFolderOf(folder: RawPath): GitFolder | undefined {
  const own = pointerIn(folder, ".git") ?? `${folder}/.git`;
  const common = pointerIn(own, "commondir") ?? own;
  return existsSync(onDisk(common, "objects")) ? { own, common } : undefined;
}

function pointerIn(folder: RawPath, name: string): RawPath | undefined {
  const file = onDisk(folder, name);
  if (!existsSync(file) || !statSync(file).isFile()) return undefined;
  const target = readFileSync(file, "latin1").replace(/^gitdir: |[\r\n]+$/g, "");
  return target.startsWith("/") ? target : `${folder}/${target}`;
}

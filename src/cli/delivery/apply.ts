import { realpathSync } from "node:fs";
import { PaddockError } from "../../protocol/errors.ts";
import { pathText } from "../../protocol/raw-path.ts";
import { repositoryEnv } from "../folder/git.ts";
import { mergeNewWork, type Work } from "../merge/new-work.ts";
import { ObjectStore } from "../merge/object-store.ts";
import { listed } from "../output/format.ts";
import { DiskFiles } from "./disk-files.ts";

export interface ApplyOptions {
  /** Also bring back changes that were applied before and have been undone since. */
  readonly all?: boolean | undefined;
  /** Write conflict markers, instead of refusing. */
  readonly withConflicts?: boolean | undefined;
}

interface Applied {
  readonly changedFiles: number;
  readonly conflicts: string[];
  readonly undone: string[];
}

/** Merges an agent's work into a folder's files: all of it, or none. The folder's index and commits do not change. */
export async function applyTo(folder: string, work: Work, options: ApplyOptions = {}): Promise<Applied> {
  const root = realpathSync(folder);
  const [store, env] = await Promise.all([ObjectStore.create(), repositoryEnv(root)]);
  const disk = new DiskFiles(root, env);
  const name = `folder ${root}`;
  const merge = await mergeNewWork(store, work, disk, options.all ? undefined : name);
  const conflicts = merge.conflicts.map(pathText);
  if (conflicts.length > 0 && !options.withConflicts) {
    const cause = `Nothing was applied, since your changes and the agent's conflict in ${listed(conflicts)}.`;
    throw new PaddockError("conflict", `${cause} To resolve that by hand, apply with --with-conflicts.`);
  }
  const obstacles = disk.obstaclesTo(merge.after).map(pathText);
  if (obstacles.length > 0) {
    throw new PaddockError(
      "conflict",
      `Nothing was applied. Move ${listed(obstacles)} out of the way of the agent's files.`,
    );
  }
  if (merge.changes.length > 0) await disk.write(store, merge);
  await work.history.add(work, name);
  return { changedFiles: merge.changes.length, conflicts, undone: merge.undone.map(pathText) };
}

import type { RawPath } from "../../protocol/raw-path.ts";
import { type FileVersion, isSame, mergeFile } from "./merge-file.ts";
import type { Change, Files } from "./object-store.ts";

/** What a destination has at one path. */
export interface Existing {
  readonly file: FileVersion | undefined;
  /** The user's git writes this path to disk with CRLF. */
  readonly wantsCrlf: boolean;
}

/** Where an agent's changes go: a folder on disk, or the commit that a push builds on. */
export interface Destination {
  /** One for each of `paths`, in order. */
  read(paths: RawPath[]): Promise<Existing[]>;
}

export interface Merge {
  /** The files that change, as the destination should have them. */
  readonly after: Files;
  /** The same files, as it has them now. */
  readonly before: Files;
  readonly conflicts: RawPath[];
  /** The changes that the destination did not have yet. */
  readonly changes: Change[];
}

/** Works out what the changes make of a destination's files. It writes nothing. */
export async function mergeChanges(changes: Change[], destination: Destination): Promise<Merge> {
  const paths = [...new Set(changes.flatMap(({ from, path }) => [from, path]))];
  const existing = new Map((await destination.read(paths)).map((each, index) => [paths[index], each]));
  const merge: Merge = { before: new Map(), after: new Map(), conflicts: [], changes: [] };

  for (const change of changes) {
    const { from, path, before: base, after: theirs } = change;
    const { file: atPath, wantsCrlf = false } = existing.get(path) ?? {};
    // The user's edits follow a file that the agent renamed.
    const toMove = from === path ? undefined : existing.get(from)?.file;
    const { file, isConflict } = await mergeFile({ base, ours: toMove ?? atPath, theirs, wantsCrlf });
    const isTaken = toMove && atPath && !isSame(atPath, file);
    if (isConflict || isTaken) merge.conflicts.push(toMove && !isTaken ? from : path);
    if (isTaken || (!toMove && isSame(atPath, file))) continue;
    merge.changes.push(change);
    merge.before.set(path, atPath);
    merge.after.set(path, file);
    if (!toMove) continue;
    merge.before.set(from, toMove);
    merge.after.set(from, undefined);
  }
  return merge;
}

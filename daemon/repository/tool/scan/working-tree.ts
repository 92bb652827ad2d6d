import type { Stats } from "node:fs";
import { type RawPath, rawPath } from "../../../../src/protocol/raw-path.ts";
import type { Commits } from "./commits.ts";
import { type Files, isInside, MODES, only } from "./files.ts";
import { committedPatterns, leftoverPatterns } from "./ignore-rules.ts";
import { LiveFolder } from "./live-folder.ts";
import { findNewFiles, indexOf } from "./new-files.ts";
import { type FileReading, readFiles } from "./read-files.ts";

const REFUSED_BY_GIT = /(^|\/)(\.git|\.\.?|)(\/|$)/i;
const REFUSED_AS_LINK = /(^|\/)\.gitmodules(\/|$)/i;

export interface Reading extends FileReading {
  readonly commits: Commits;
  /** The folders of all checkouts, whose files are no part of one another. */
  readonly checkouts: readonly RawPath[];
  /** More patterns, which the `.gitignore` files override. */
  readonly ignore: readonly string[];
}

export interface WorkingTree {
  /** The blobs of those that differ from the commit are in the scratch repository. */
  readonly files: Files;
  /** What `files` has as the commit does, or lacks, because it cannot be read or git refuses its name. */
  readonly unreadable: RawPath[];
  /** The folders with a `.git` that the commit knows nothing of. */
  readonly repositories: RawPath[];
}

/** The files that are in a folder now, by the ignore and line-ending rules of a commit. */
export async function readWorkingTree(reading: Reading, folder: RawPath, commit: string | null): Promise<WorkingTree> {
  const { scratch, commits, asGiven } = reading;
  const [disk, start] = [new LiveFolder(folder), await commits.entries(folder, commit)];
  const submodules = await commits.submodules(folder, start);
  const checkouts = reading.checkouts
    .filter((path) => isInside(path, folder))
    .map((path) => path.slice(folder.length + 1));
  const elsewhere = [...checkouts, ...submodules.keys()];
  const isOurs = (path: RawPath): boolean => !elsewhere.some((other) => isInside(`${path}/`, other));

  const present = new Map<RawPath, Stats>();
  const look = (path: RawPath): void => {
    const stats = isOurs(path) ? disk.stat(path) : undefined;
    if (!stats?.isFile() && !stats?.isSymbolicLink()) return;
    if (REFUSED_BY_GIT.test(path) || (stats.isSymbolicLink() && REFUSED_AS_LINK.test(path))) disk.unreadable.add(path);
    else present.set(path, stats);
  };
  for (const path of start.keys()) look(path);

  // A project that starts from nothing has no rules but those that it writes.
  const obeysDisk = asGiven || start.size === 0;
  const committed = obeysDisk ? [] : await committedPatterns(scratch, start);
  const patterns = [...leftoverPatterns([...start.keys()]), ...reading.ignore.map(rawPath), ...committed];
  const found = await findNewFiles(scratch, disk, {
    tracked: only(start, present.keys()),
    patterns,
    obeysDisk,
    elsewhere,
  });
  for (const path of found.paths) look(path);

  // `git add --force` is how an ignored file becomes work.
  const index = await indexOf(scratch, folder);
  for (const nested of found.repositories) {
    for (const [path, entry] of await indexOf(scratch, `${folder}/${nested}`)) index.set(`${nested}/${path}`, entry);
  }
  for (const path of index.keys()) if (!present.has(path) && !REFUSED_BY_GIT.test(path)) look(path);

  const files = await readFiles(reading, { disk, commit, start, present });
  for (const [path, { mode, id }] of [...start, ...index]) {
    // A submodule that is not checked out is an empty folder.
    const isEmpty = (): boolean => ![...present.keys()].some((other) => isInside(other, path));
    if (mode === MODES.submodule && isOurs(path) && disk.isFolder(path) && isEmpty()) files.set(path, { mode, id });
  }
  const unknown = [...checkouts, ...disk.unreadable];
  for (const [path, entry] of start) {
    if (files.has(path)) continue;
    const isLeftOut = asGiven && index.get(path)?.isSparse;
    if (isLeftOut || unknown.some((other) => other === "." || isInside(`${path}/`, other))) files.set(path, entry);
  }

  const tree = { files, unreadable: [...disk.unreadable], repositories: found.repositories };
  for (const [path, id] of submodules) {
    if (!files.has(path) && !disk.isFolder(path)) continue;
    const inner = files.has(path)
      ? { files: await commits.files(`${folder}/${path}`, id), unreadable: [], repositories: [] }
      : await readWorkingTree({ ...reading, ignore: [] }, `${folder}/${path}`, id);
    files.delete(path);
    for (const [name, entry] of inner.files) files.set(`${path}/${name}`, entry);
    tree.unreadable.push(...inner.unreadable.map((name) => `${path}/${name}`));
    tree.repositories.push(...inner.repositories.map((name) => `${path}/${name}`));
  }
  return tree;
}

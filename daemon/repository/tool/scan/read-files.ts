import { copyFileSync, readFileSync, readlinkSync, type Stats, writeFileSync } from "node:fs";
import { limits } from "../../../../src/protocol/limits/index.ts";
import type { RawPath } from "../../../../src/protocol/raw-path.ts";
import { attributesIn, committedAttributes, withAutocrlf } from "./attributes.ts";
import { modeOf } from "./commits.ts";
import { type Files, MODES } from "./files.ts";
import { lfsPointer } from "./lfs.ts";
import type { LiveFolder } from "./live-folder.ts";
import type { Scratch } from "./scratch.ts";
import { storedForm } from "./stored-form.ts";
import { UnchangedFiles } from "./unchanged-files.ts";

export interface FileReading {
  readonly scratch: Scratch;
  /** Text that no attribute speaks of is stored with LF, as under git's `core.autocrlf`. */
  readonly autocrlf: boolean;
  /** Believes the folder's own rules and sparse checkout, as for one that its owner has just uploaded. */
  readonly asGiven: boolean;
  readonly cacheKey: string | undefined;
}

export interface Listed {
  readonly disk: LiveFolder;
  readonly commit: string | null;
  /** The commit's entries. */
  readonly start: Files;
  readonly present: ReadonlyMap<RawPath, Stats>;
}

/** Gives each file its mode and id, and stores those that differ from the commit in the scratch repository. */
export async function readFiles(reading: FileReading, { disk, commit, start, present }: Listed): Promise<Files> {
  const { scratch, autocrlf, asGiven } = reading;
  const unchanged = new UnchangedFiles(disk.folder, `${commit} ${autocrlf}`, asGiven ? undefined : reading.cacheKey);
  const files: Files = new Map();
  const suspects = new Map<RawPath, Stats>();
  for (const [path, stats] of present) {
    const id = start.get(path)?.id;
    const isKnown = id !== undefined && unchanged.has(path, stats);
    if (id && (isKnown || disk.digest(path, stats, scratch.hash("blob", stats.size)) === id)) {
      files.set(path, { mode: modeOf(stats.mode), id });
      if (!isKnown) unchanged.add(path, stats);
    } else suspects.set(path, stats);
  }

  const attributesOf = asGiven
    ? await attributesIn(await scratch.gitIn(disk.folder), [...suspects.keys()])
    : await committedAttributes(scratch, start, [...suspects.keys()]);
  // git is given copies, since it gives up if a file changes or goes while it reads.
  const copies: { path: RawPath; mode: string; copy: string }[] = [];
  let committed: Set<string> | undefined;
  for (const [path, stats] of suspects) {
    const [mode, copy] = [modeOf(stats.mode), scratch.newPath()];
    const original = start.get(path)?.mode === MODES.submodule ? undefined : start.get(path);
    const attributes = withAutocrlf(attributesOf.get(path), autocrlf);
    if (stats.isFile() && attributes?.filter === "lfs") {
      const id = scratch.idOf(lfsPointer(disk, path, stats));
      // Any of the commit's pointers will do, so that a file that was moved can be pushed.
      committed ??= new Set(Array.from(start.values(), (entry) => entry.id));
      if (committed.has(id)) {
        files.set(path, { mode, id });
        if (id === original?.id) unchanged.add(path, stats);
        continue;
      }
    }
    if (stats.isFile() && attributes && stats.size <= limits.convertedFileBytes) {
      const content = disk.attempt(path, (file) => readFileSync(file));
      if (!content) continue;
      const stored = await storedForm(scratch, { path, content, attributes, original });
      if (scratch.idOf(stored) === original?.id) {
        files.set(path, { mode, id: original.id });
        unchanged.add(path, stats);
        continue;
      }
      writeFileSync(copy, stored);
    } else if (!disk.attempt(path, (file) => copyTo(copy, file, stats))) continue;
    copies.push({ path, mode, copy });
  }
  unchanged.save();

  if (copies.length === 0) return files;
  const stdin = copies.map(({ copy }) => copy).join("\n");
  const ids = (await scratch.git.run(["hash-object", "-w", "--no-filters", "--stdin-paths"], { stdin })).split("\n");
  for (const [at, { path, mode }] of copies.entries()) files.set(path, { mode, id: String(ids[at]) });
  return files;
}

function copyTo(copy: string, file: Buffer, stats: Stats): true {
  if (stats.isSymbolicLink()) writeFileSync(copy, readlinkSync(file, "buffer"));
  else copyFileSync(file, copy);
  return true;
}

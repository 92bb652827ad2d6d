import { dirname } from "node:path";
import { asManyAsFit } from "../../../../src/protocol/as-many-as-fit.ts";
import type { InstallWatch, Period, SetUpRecord } from "../../../../src/protocol/daemon/diff-rules.ts";
import { limits } from "../../../../src/protocol/limits/index.ts";
import type { RawPath } from "../../../../src/protocol/raw-path.ts";
import { differingPaths, type Entry, type Files, isInside, setOrDelete } from "./files.ts";
import { LiveFolder } from "./live-folder.ts";

/** What a path holds, as the record of set-up notes it. */
function stamp(entry: Entry | undefined): string {
  return entry ? `${entry.mode} ${entry.id}` : "deleted";
}

/** The record that says that set-up left these paths as `files` has them. Any past its limit stay in the diff. */
export function recordOf(paths: readonly RawPath[], files: Files): SetUpRecord {
  const record = paths.map((path): SetUpRecord[number] => [path, stamp(files.get(path))]);
  return asManyAsFit(record, limits.setUpBytes);
}

interface Sides {
  readonly folder: RawPath;
  readonly start: Files;
  readonly files: Files;
}

/** Takes what set-up wrote, and nobody changed again, back out of `files`. Returns the record of that. */
export function removeSetUp(
  { folder, start, files }: Sides,
  known: SetUpRecord,
  watch: InstallWatch | undefined,
): SetUpRecord {
  const noted = new Set(known.map(String));
  const isByInstall = watch ? wasWrittenByInstall(folder, watch) : () => false;
  const isSetUp = (path: RawPath): boolean => noted.has(String([path, stamp(files.get(path))])) || isByInstall(path);
  const changed = differingPaths(start, files);
  const candidates = new Set(changed.filter(isSetUp));
  const added = changed.filter((path) => !start.has(path) && !candidates.has(path));
  // A deleted file cannot come back where the work has made a folder of it, or a file of its folder.
  const collides = (path: RawPath): boolean =>
    !files.has(path) && added.some((other) => isInside(other, path) || isInside(path, other));
  const record = recordOf(
    [...candidates].filter((path) => !collides(path)),
    files,
  );
  for (const [path] of record) setOrDelete(files, path, start.get(path));
  return record;
}

/** A file is the install's if it was last written while nothing else ran. In doubt it is work, and stays in the diff. */
function wasWrittenByInstall(folder: RawPath, { during, others, work }: InstallWatch): (path: RawPath) => boolean {
  const [disk, isWork] = [new LiveFolder(folder), new Set(work)];
  const within = (time: number, { from, to }: Period): boolean => from <= time && time <= to;
  return (path) => {
    if (isWork.has(path)) return false;
    // A deletion leaves its time on the nearest folder that is left.
    let witness = path;
    while (witness !== "." && !disk.stat(witness)) witness = dirname(witness);
    const { ctimeMs = 0, mtimeMs = 0 } = disk.stat(witness) ?? {};
    return within(ctimeMs, during) && !others.some((period) => within(ctimeMs, period) || within(mtimeMs, period));
  };
}

import { renameSync, rmdirSync, unlinkSync } from "node:fs";
import type { FileEntry } from "../../../src/protocol/api/files.ts";
import type { FileInput, FileOutput } from "../../../src/protocol/daemon/files.ts";
import { PaddockError } from "../../../src/protocol/errors.ts";
import { onCondition } from "./conditions.ts";
import { Contents } from "./contents.ts";
import { describe } from "./entry.ts";
import { isErrno, pathError } from "./errors.ts";
import { Place } from "./place.ts";
import { run } from "./programs.ts";

export async function statFile(input: FileInput<"statFile">): Promise<FileOutput<"statFile">> {
  using place = new Place(input, input.follow ? "follow" : "keep");
  const entry = describe(place);
  if (!input.hash || !place.stats?.isFile()) return entry;
  using contents = new Contents(place);
  return { ...entry, size: contents.size, sha256: await contents.sha256() };
}

export async function makeFolder(input: FileInput<"makeFolder">): Promise<FileEntry> {
  using place = new Place(input, "follow");
  place.makeFolder();
  return describe(place);
}

export async function removeFile(input: FileInput<"removeFile">): Promise<void> {
  using place = new Place(input, "keep");
  refuseRoot(place, "removed");
  await onCondition(place, input, async () => {
    if (!place.stats?.isDirectory()) return unlinkSync(place.entry);
    // Unlike Node's, this rm cannot be led out of the folder by a symlink that is swapped in.
    if (input.recursive) return void (await run(["rm", "-rf", "--", place.entry], place.path));
    try {
      rmdirSync(place.entry);
    } catch (error) {
      if (!isErrno(error, "ENOTEMPTY")) throw error;
      throw new PaddockError("conflict", `${place.path} is not empty. Set recursive to remove all that is in it.`);
    }
  });
}

export async function moveFile({ root, overwrite, ...paths }: FileInput<"moveFile">): Promise<FileEntry> {
  using from = new Place({ root, path: paths.from }, "keep");
  using to = new Place({ root, path: paths.to }, "keep");
  refuseRoot(from, "moved");
  refuseRoot(to, "replaced");
  if (!from.stats) throw pathError("ENOENT", from.path);
  if (to.path.startsWith(`${from.path}/`)) {
    throw new PaddockError("invalid_path", `${from.path} cannot be moved into itself.`);
  }
  if (to.stats && !overwrite) {
    throw new PaddockError("conflict", `${to.path} exists. Give the whole new path, or set overwrite to replace it.`);
  }
  to.makeParents();
  try {
    renameSync(from.entry, to.entry);
  } catch (error) {
    // A layered disk cannot rename a folder that came from a snapshot, and mv copies it instead.
    if (!isErrno(error, "EXDEV")) throw error;
    await run(["mv", "-fT", "--", from.entry, to.entry], from.path);
  }
  return describe(to);
}

function refuseRoot({ isRoot, path }: Place, treatment: string): void {
  if (isRoot) throw new PaddockError("invalid_path", `${path} is the root, and cannot be ${treatment}.`);
}

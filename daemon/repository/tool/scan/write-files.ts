import {
  chmodSync,
  copyFileSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmdirSync,
  rmSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import type { RawPath } from "../../../../src/protocol/raw-path.ts";
import type { Attributes } from "./attributes.ts";
import { type Files, MODES, onDisk, only } from "./files.ts";
import { lfsContent } from "./lfs.ts";
import { LiveFolder } from "./live-folder.ts";
import type { Scan } from "./scan.ts";
import { workingForm } from "./stored-form.ts";

/** Makes these paths on the disk as `target` has them. Unlike a checkout by git, it runs no filter or hook. */
export async function writeFiles(
  { scratch, folder }: Scan,
  target: Files,
  paths: readonly RawPath[],
  attributesOf: (path: RawPath) => Attributes | undefined,
): Promise<void> {
  const written = only(target, paths);
  await scratch.fetch(written);
  // Under their ids, so that git applies no attribute to them.
  const staged = scratch.newFolder();
  const blobs = [...written.values()].filter(({ mode }) => mode !== MODES.submodule);
  const byId: Files = new Map(blobs.map(({ id }) => [id, { mode: MODES.file, id }]));
  await (await scratch.gitIn(staged, byId)).run(["checkout-index", "--all"]);

  for (const path of paths) if (!target.has(path)) remove(folder, path);
  for (const [path, { mode, id }] of written) {
    const [file, blob, attributes] = [onDisk(folder, path), join(staged, id), attributesOf(path)];
    makeFolder(folder, mode === MODES.submodule ? path : dirname(path));
    if (mode === MODES.submodule) continue;
    // A folder in the way can hold only ignored files by now.
    const present = lstatSync(file, { throwIfNoEntry: false });
    if (present?.isDirectory()) rmSync(file, { recursive: true });
    else if (present) unlinkSync(file);
    if (mode === MODES.link) symlinkSync(readFileSync(blob), file);
    else {
      if (attributes?.filter === "lfs") copyFileSync(lfsContent(folder, blob) ?? blob, file);
      else if (attributes) writeFileSync(file, workingForm(readFileSync(blob), attributes));
      else copyFileSync(blob, file);
      chmodSync(file, mode === MODES.executable ? 0o755 : 0o644);
    }
  }
}

/** Also removes the folders that this leaves empty, as git does. */
function remove(folder: RawPath, path: RawPath): void {
  const stats = path === "." ? undefined : new LiveFolder(folder).stat(path);
  const file = onDisk(folder, path);
  if (!stats || (stats.isDirectory() && readdirSync(file).length > 0)) return;
  (stats.isDirectory() ? rmdirSync : unlinkSync)(file);
  remove(folder, dirname(path));
}

/** Follows no link, so nothing is written outside the checkout. */
function makeFolder(folder: RawPath, path: RawPath): void {
  if (path === ".") return;
  makeFolder(folder, dirname(path));
  const present = lstatSync(onDisk(folder, path), { throwIfNoEntry: false });
  if (present?.isDirectory()) return;
  if (present) unlinkSync(onDisk(folder, path));
  mkdirSync(onDisk(folder, path));
}

import { rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { joinRecords, type SetUpRecord } from "../../../src/protocol/daemon/diff-rules.ts";
import type { Place } from "../../../src/protocol/daemon/repository.ts";
import { PaddockError } from "../../../src/protocol/errors.ts";
import { pathText, type RawPath, rawPath } from "../../../src/protocol/raw-path.ts";
import { Git } from "./git.ts";
import { gitlinks } from "./gitlinks.ts";
import { committedAttributes, withAutocrlf } from "./scan/attributes.ts";
import { differingPaths, type Entry, type Files, isInside, isSame, MODES } from "./scan/files.ts";
import { gitFolderOf } from "./scan/git-folder.ts";
import { type Scan, withScan } from "./scan/scan.ts";
import { recordOf } from "./scan/set-up.ts";
import { writeFiles } from "./scan/write-files.ts";

interface Rewrite {
  readonly git: Git;
  readonly place: Place;
  /** Of the checkout as it is. */
  readonly scan: Scan;
  readonly target: Files;
  /** The checkout's starting commit from now on. */
  readonly base: string | null;
}

/** Changes a checkout's files so that its next scan has `target`. Returns its record of set-up from now on. */
export async function rewrite({ git, place, scan, target, base }: Rewrite): Promise<SetUpRecord> {
  const { scratch, commits, folder } = scan;
  const { rules = {} } = place.checkouts.find(({ path }) => path === git.folder) ?? {};
  const paths = new Set(differingPaths(scan.files, target));
  const others = place.checkouts.filter(({ path }) => path !== git.folder);
  for (const other of others.map(({ path }) => rawPath(path)).filter((path) => isInside(path, folder))) {
    const inTheWay = (path: RawPath): boolean =>
      isInside(`${other}/`, `${folder}/${path}`) || isInside(`${folder}/${path}`, other);
    if ([...paths].some(inTheWay))
      throw new PaddockError("conflict", `The checkout ${pathText(other)} is in the way of these changes.`);
  }
  const start = await commits.files(folder, base);
  const attributes = await committedAttributes(scratch, start, [...paths]);
  await writeFiles(scan, target, [...paths], (path) => withAutocrlf(attributes.get(path), rules.autocrlf));
  if (base) await git.withoutHooks().run(["update-ref", `refs/paddock/${base}`, base]);

  const setUp = (rules.setUp ?? []).filter(([path]) => !paths.has(path));
  const checkouts = [...others, { path: git.folder, base, rules: { ...rules, setUp } }];
  return withScan(git, { ...place, checkouts }, async ({ files }) => {
    const uncovered: RawPath[] = [];
    const misconverted: RawPath[] = [];
    for (const path of differingPaths(files, target)) {
      const entry = target.get(path);
      if (entry && (!files.has(path) || entry.mode === MODES.submodule)) await track(scan, path, entry);
      else if (paths.has(path)) misconverted.push(path);
      else if (base !== scan.base && isSame(entry, start.get(path))) uncovered.push(path);
    }
    // A file that does not survive the round trip through its attributes is written as it is stored.
    await writeFiles(scan, target, misconverted, () => undefined);
    // What only the earlier commit's rules ignored or converted is still nobody's work.
    return joinRecords(recordOf(uncovered, files), setUp);
  });
}

/** An ignored file, or a submodule that is not checked out, is in the diff only if the index lists it. */
async function track({ scratch, folder }: Scan, path: RawPath, entry: Entry): Promise<void> {
  const file = `${folder}/${path}`;
  let top = dirname(file);
  while (top !== folder && !gitFolderOf(top)) top = dirname(top);
  const git = new Git(scratch.alias(top), { encoding: "latin1" }).withoutHooks();
  const name = file.slice(top.length + 1);
  await scratch.send(new Map([[name, entry]]), git);
  await git.run(["update-index", "-z", "--index-info"], { stdin: `${entry.mode} ${entry.id}\t${name}\0` });
}

/** Points each submodule where `to` has it, if `from` had it elsewhere. Its files must have been written already. */
export async function moveSubmodules(repository: Git, from: string | null, to: string): Promise<void> {
  const git = repository.withoutHooks();
  const [before, after] = [from ? await gitlinks(git, from) : new Map<string, string>(), await gitlinks(git, to)];
  for (const [path, linked] of after) {
    if (before.get(path) === linked) continue;
    await git.run(["update-index", "--add", "--replace", "--cacheinfo", `${MODES.submodule},${linked},${path}`]);
    if (!git.holdsRepository(path)) continue;
    const inner = new Git(join(git.folder, path)).withoutHooks();
    await inner.run(["update-ref", "--no-deref", "HEAD", linked]);
    await inner.run(["read-tree", "--reset", linked]);
    await moveSubmodules(inner, before.get(path) ?? null, linked);
  }
  for (const path of before.keys()) {
    if (after.has(path)) continue;
    await git.run(["update-index", "--force-remove", "--", path]);
    // This file only says where the submodule's objects are kept.
    const pointer = join(git.folder, path, ".git");
    if (git.holdsRepository(path) && statSync(pointer).isFile()) rmSync(pointer);
  }
}

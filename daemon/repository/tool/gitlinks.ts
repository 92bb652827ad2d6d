import { join } from "node:path";
import type { Place } from "../../../src/protocol/daemon/repository.ts";
import { PaddockError } from "../../../src/protocol/errors.ts";
import { pathText, type RawPath } from "../../../src/protocol/raw-path.ts";
import { Git } from "./git.ts";
import { differingPaths, type Files, isInside, MODES, only } from "./scan/files.ts";
import { gitFolderOf } from "./scan/git-folder.ts";
import { indexOf } from "./scan/new-files.ts";
import type { Scan } from "./scan/scan.ts";

/** The submodules of a commit: each one's path and commit. git calls such a pointer a gitlink. */
export async function gitlinks(git: Git, commit: string): Promise<Map<string, string>> {
  const entries = await git.list(["ls-tree", "-r", "-d", "-z", commit]);
  const links = entries.map((entry) => /^160000 commit (\w+)\t(.+)$/s.exec(entry)).filter((match) => match !== null);
  return new Map(links.map(([, linked, path]) => [String(path), String(linked)]));
}

/** A scan's files as a commit holds them, with a pointer for each submodule. Throws if that would lose work. */
export async function withSubmodulePointers(git: Git, place: Place, scan: Scan): Promise<Files> {
  const { scratch, commits, folder, repositories } = scan;
  const files = new Map(scan.files);
  const links = await submodulesToCommit(git, scan);

  const stray = repositories.find((path) => ![...links.keys()].some((link) => isInside(`${path}/`, link)));
  if (stray !== undefined) {
    const cause = `${pathText(stray)} is a repository of its own, which git would commit without its files.`;
    throw new PaddockError("conflict", `${cause} Delete its .git to commit its files.`);
  }
  for (const [path, linked] of links) {
    const inside = takeFolder(files, path);
    if (inside.size === 0) continue;
    const isCheckout = place.checkouts.some((each) => each.path === join(git.folder, pathText(path)));
    const inner = new Git(scratch.alias(`${folder}/${path}`));
    const id = (inner.holdsRepository(".") && (await inner.commitOf("HEAD"))) || linked.id;
    if (!isCheckout && differingPaths(await commits.files(`${folder}/${path}`, id), inside).length > 0) {
      const cause = `The submodule ${pathText(path)} has changes of its own, which a commit would lack.`;
      throw new PaddockError("conflict", `${cause} Take them from the diff, or undo them.`);
    }
    await requirePublished(git, place, pathText(path), id);
    files.set(path, { mode: MODES.submodule, id });
  }
  return files;
}

/**
 * Those that the checkout started with, and those that `.gitmodules` names. The index alone makes no folder a
 * submodule, since the diff would not show that its files are left out of the commit.
 */
async function submodulesToCommit(git: Git, { scratch, commits, folder, base, files }: Scan): Promise<Files> {
  const pointers = (entries: Files): Files => new Map([...entries].filter(([, { mode }]) => mode === MODES.submodule));
  const [started, staged] = [pointers(await commits.entries(folder, base)), pointers(await indexOf(scratch, folder))];
  const links = new Map([...started].filter(([path]) => gitFolderOf(`${folder}/${path}`)));
  if (staged.size === 0) return links;

  const modules = files.get(".gitmodules");
  await scratch.fetch(only(files, [".gitmodules"]));
  const settings = modules && (await scratch.git.find(["config", "--null", `--blob=${modules.id}`, "--list"]));
  for (const [path, entry] of staged) {
    const isNamed = started.has(path) || settings?.includes(`.path\n${path}\0`);
    // A registered folder's starting commit has the files, and its parent the pointer.
    const earlier = async (): Promise<Files> => commits.entries(folder, (await git.commitOf(`${base}^`)) ?? null);
    if (isNamed || pointers(await earlier()).has(path)) links.set(path, entry);
  }
  return links;
}

/** Removes the files in a folder, and returns them by their paths in it. */
function takeFolder(files: Files, folder: RawPath): Files {
  const inside = [...files].filter(([path]) => isInside(path, folder));
  for (const [path] of inside) files.delete(path);
  return new Map(inside.map(([path, entry]) => [path.slice(folder.length + 1), entry]));
}

/** A pointer to a commit that only this disk has would lead nowhere for whoever fetches it. */
export async function requirePublished(git: Git, { checkouts }: Place, path: string, linked: string): Promise<void> {
  if (!git.holdsRepository(path)) return;
  const inner = new Git(join(git.folder, path));
  if (!(await inner.find(["rev-list", "--max-count=1", linked, "--not", "--remotes"]))) return;
  // The commit that it started at need be on no branch. A registered folder's base has files there, and its parent the pointer.
  const base = checkouts.find((each) => each.path === git.folder)?.base ?? "HEAD";
  for (const start of [base, `${base}^`]) {
    if ((await git.find(["rev-parse", "--quiet", "--verify", `${start}:${path}`])) === linked) return;
  }
  const cause = `The submodule ${path} is at a commit that its remote lacks, so nobody else could check it out.`;
  throw new PaddockError("conflict", `${cause} Take its changes from the diff, or undo them.`);
}

import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import type { RawPath } from "../../../../src/protocol/raw-path.ts";
import { type Files, MODES, onDisk } from "./files.ts";
import { gitFolderOf } from "./git-folder.ts";
import { damaged, type Scratch } from "./scratch.ts";

/** Reads what commits hold. Every object is checked against its id, so a commit's id alone decides the answer. */
export class Commits {
  readonly #scratch: Scratch;
  readonly #known = new Map<string, Files>();

  constructor(scratch: Scratch) {
    this.#scratch = scratch;
  }

  /** A commit's own entries, in which a submodule is a pointer. No commit has none. */
  async entries(folder: RawPath, commit: string | null): Promise<Files> {
    if (commit === null) return new Map();
    return (await this.#find(folder, commit)) ?? damaged(`the commit ${commit} or one of its trees`);
  }

  /** A commit's files, with those of each checked-out submodule in place of its pointer, which would hide work. */
  async files(folder: RawPath, commit: string | null): Promise<Files> {
    const files = new Map(await this.entries(folder, commit));
    for (const [path, id] of await this.submodules(folder, files)) {
      files.delete(path);
      for (const [name, entry] of await this.files(`${folder}/${path}`, id)) files.set(`${path}/${name}`, entry);
    }
    return files;
  }

  /** Those among `entries` that are or were checked out and whose commit is at hand, each with that commit. */
  async submodules(folder: RawPath, entries: Files): Promise<Map<RawPath, string>> {
    const found = new Map<RawPath, string>();
    for (const [path, { mode, id }] of entries) {
      if (mode !== MODES.submodule || isPlaceholder(`${folder}/${path}`)) continue;
      // Its objects are still there after its `.git` file has been removed.
      const kept = `${gitFolderOf(folder)?.own}/modules/${path}`;
      if (existsSync(onDisk(kept))) this.#scratch.addStore(kept);
      else if (!gitFolderOf(`${folder}/${path}`)) continue;
      if (await this.#find(`${folder}/${path}`, id)) found.set(path, id);
    }
    return found;
  }

  async #find(folder: RawPath, commit: string): Promise<Files | undefined> {
    const gitFolder = gitFolderOf(folder);
    if (gitFolder) this.#scratch.addStore(gitFolder.common);
    if (this.#known.has(commit)) return this.#known.get(commit);

    const trees = await this.#scratch.ask(["ls-tree", "-r", "-d", "-z", "--object-only", commit]);
    const objects = await this.#scratch.read([commit, `${commit}^{tree}`, ...new Set(trees)]);
    const top = /^tree (\w+)\n/.exec(objects.get(commit)?.toString("latin1") ?? "")?.[1];
    const files: Files = new Map();
    if (!top || !addTree(files, "", top, objects)) return undefined;
    this.#known.set(commit, files);
    return files;
  }
}

/** A tree is a series of `<mode> <name>\0<id in binary>`. Returns false if one is not among the objects. */
function addTree(files: Files, prefix: RawPath, treeId: string, objects: ReadonlyMap<string, Buffer>): boolean {
  const tree = objects.get(treeId);
  if (!tree) return false;
  for (let at = 0; at < tree.length; ) {
    const space = tree.indexOf(" ", at);
    const end = tree.indexOf(0, space);
    if (space === -1 || end === -1) return false;
    const mode = Number.parseInt(tree.toString("latin1", at, space), 8);
    const name = tree.toString("latin1", space + 1, end);
    // Such a name would lead out of the working tree, or into its `.git`.
    if (/^(\.\.?|\.git|)$|\//i.test(name)) return false;
    const path = prefix + name;
    at = end + 1 + treeId.length / 2;
    const id = tree.toString("hex", end + 1, at);
    if (mode !== 0o40000) files.set(path, { mode: modeOf(mode), id });
    else if (!addTree(files, `${path}/`, id, objects)) return false;
  }
  return true;
}

/** git's mode for a file, of which it keeps only the kind and the owner's right to run it. */
export function modeOf(mode: number): string {
  if (mode >> 12 !== 0o10) return (mode & 0o170000).toString(8);
  return mode & 0o100 ? MODES.executable : MODES.file;
}

/** git leaves an empty folder for a submodule that is not checked out. One that is gone has had its files deleted. */
function isPlaceholder(folder: RawPath): boolean {
  const path = onDisk(folder);
  if (!existsSync(path)) return false;
  // `existsSync` is false for a file, and for a folder that may not be entered.
  if (!existsSync(onDisk(folder, ".")) || realpathSync.native(path, "latin1") !== folder) return true;
  return (statSync(path).mode & 0o400) === 0 || readdirSync(path).length === 0;
}

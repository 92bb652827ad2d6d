import { statSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { RawPath } from "../../protocol/raw-path.ts";
import { type GitOptions, gitBytes, readBlobs } from "../folder/git.ts";
import { joinFields, splitFields } from "../folder/git-fields.ts";
import { scratchPath } from "../folder/scratch.ts";
import type { FileVersion } from "./merge-file.ts";

/** What happened to one file between two trees. */
export interface Change {
  /** Its earlier path, which differs from `path` only after a rename. */
  readonly from: RawPath;
  readonly path: RawPath;
  readonly before: FileVersion | undefined;
  readonly after: FileVersion | undefined;
}

/** Files by path. One that is to be deleted is `undefined`. */
export type Files = Map<RawPath, FileVersion | undefined>;

/** It overrides every `.gitattributes`, so that git converts nothing and runs no filter. */
const NO_CONVERSIONS = "* -text !eol !filter !ident !working-tree-encoding !diff\n";
const SUBMODULE_MODE = "160000";
const APPLY = ["apply", "--whitespace=nowarn"];

/** A temporary git repository with none of the user's settings, in which patches become trees and trees are compared. */
export class ObjectStore {
  readonly #folder = scratchPath();

  static async create(): Promise<ObjectStore> {
    const store = new ObjectStore();
    await mkdir(join(store.#folder, "info"), { recursive: true });
    await store.#git(["init", "--quiet", "--bare", "--template="]);
    await writeFile(join(store.#folder, "info/attributes"), NO_CONVERSIONS);
    return store;
  }

  /** The index entries of the files that a patch creates. */
  async entriesOf(patchFile: string): Promise<string[]> {
    const env = await this.#indexWith([], patchFile);
    return splitFields(await this.#git(["ls-files", "--stage", "-z"], { env }));
  }

  /** The tree of some index entries, after a patch if one is given. Of two entries for one path, the later counts. */
  async tree(entries: string[], patchFile?: string): Promise<string> {
    return (await this.#git(["write-tree"], { env: await this.#indexWith(entries, patchFile) })).toString().trim();
  }

  async changes(before: string, after: string): Promise<Change[]> {
    const fields = splitFields(await this.#git(["diff-tree", "-r", "-z", "--find-renames", before, after]));
    const rows = [];
    for (let at = 0; at < fields.length; ) {
      const [oldMode = "", mode = "", oldId = "", id = "", kind = ""] = String(fields[at++]).slice(1).split(" ");
      const from = String(fields[at++]);
      const path = kind.startsWith("R") ? String(fields[at++]) : from;
      if (![oldMode, mode].includes(SUBMODULE_MODE)) rows.push({ from, path, oldMode, mode, oldId, id });
    }
    const ids = rows.flatMap(({ oldId, id }) => [oldId, id]).filter((id) => !/^0+$/.test(id));
    const blobs = await readBlobs(this.#folder, ids, { env: this.#env });
    const version = (mode: string, id: string): FileVersion | undefined => {
      const bytes = blobs.get(id);
      return bytes && { mode, bytes };
    };
    return rows.map(({ from, path, oldMode, mode, oldId, id }) => ({
      from,
      path,
      before: version(oldMode, oldId),
      after: version(mode, id),
    }));
  }

  /**
   * Turns the files `before` of a folder into the files `after`. It goes through `git apply`, which writes nothing if a
   * file has changed meanwhile, and never writes into `.git` or through a link.
   */
  async rewrite(folder: string, before: Files, after: Files): Promise<void> {
    const trees = [await this.#treeOf(before), await this.#treeOf(after)];
    const input = await this.#git(["diff-tree", "-r", "--patch", "--binary", "--no-renames", ...trees]);
    await gitBytes(folder, APPLY, { env: { ...this.#env, GIT_WORK_TREE: folder }, input });
  }

  async #treeOf(files: Files): Promise<string> {
    const present = [...files].flatMap(([path, file]) => (file ? [{ ...file, path, copy: scratchPath() }] : []));
    for (const { copy, bytes } of present) await writeFile(copy, bytes);
    const input = present.map(({ copy }) => `${copy}\n`).join("");
    const ids = (await this.#git(["hash-object", "-w", "--stdin-paths"], { input })).toString().split("\n");
    return this.tree(present.map(({ mode, path }, index) => `${mode} ${ids[index]}\t${path}`));
  }

  async #indexWith(entries: string[], patchFile: string | undefined): Promise<Record<string, string>> {
    const env = { GIT_INDEX_FILE: scratchPath() };
    if (entries.length > 0)
      await this.#git(["update-index", "-z", "--index-info"], { env, input: joinFields(entries) });
    if (patchFile && statSync(patchFile).size > 0) await this.#git([...APPLY, "--cached", patchFile], { env });
    return env;
  }

  get #env(): Record<string, string> {
    const noFile = join(this.#folder, "no-config");
    return { GIT_DIR: this.#folder, GIT_CONFIG_NOSYSTEM: "1", GIT_CONFIG_GLOBAL: noFile, GIT_CONFIG_COUNT: "0" };
  }

  #git(args: string[], options: GitOptions = {}): Promise<Buffer> {
    return gitBytes(this.#folder, args, { ...options, env: { ...this.#env, ...options.env } });
  }
}

import { lstatSync, readdirSync, readFileSync, readlinkSync, type Stats } from "node:fs";
import { pathBytes, pathText, type RawPath, rawPath } from "../../protocol/raw-path.ts";
import { attributeOf, checksOutAsCrlf, isGiven } from "../folder/attributes.ts";
import { git, gitBytes } from "../folder/git.ts";
import type { Destination, Existing, Merge } from "../merge/merge-changes.ts";
import { type FileVersion, LINK_MODE } from "../merge/merge-file.ts";
import type { Files, ObjectStore } from "../merge/object-store.ts";

/** A folder's files on disk. */
export class DiskFiles implements Destination {
  readonly #root: string;
  readonly #env: Record<string, string>;
  /** Each file as it was first read. If one is saved again before `write`, nothing is written. */
  readonly #seen: Files = new Map();

  constructor(root: string, env: Record<string, string>) {
    this.#root = root;
    this.#env = env;
  }

  async read(paths: RawPath[]): Promise<Existing[]> {
    const crlf = await checksOutAsCrlf(this.#root, paths, { env: this.#env });
    for (const path of paths) if (!this.#seen.has(path)) this.#seen.set(path, this.#fileAt(path));
    const files = await this.#converted(new Map(paths.map((path) => [path, this.#seen.get(path)])), "stored");
    return paths.map((path, index) => ({ file: files.get(path), wantsCrlf: crlf[index] === true }));
  }

  async write(store: ObjectStore, { after }: Merge): Promise<void> {
    const before: Files = new Map([...after.keys()].map((path) => [path, this.#seen.get(path)]));
    await store.rewrite(this.#root, before, await this.#converted(after, "disk"));
  }

  /** What stays and is in the way of `files`: a file where they need a folder, or a full folder where they need a file. */
  obstaclesTo(files: Files): RawPath[] {
    const written = [...files].flatMap(([path, file]) => (file ? [path] : []));
    const inTheWay = written.flatMap((path) => this.#fileAbove(path) ?? this.#filesWithin(path));
    return [...new Set(inTheWay)].filter((path) => !files.has(path));
  }

  /** A file with a `working-tree-encoding` or `ident` has other bytes on disk than git stores, and a diff has the stored ones. */
  async #converted(files: Files, form: "stored" | "disk"): Promise<Files> {
    const options = { env: this.#env };
    const [encodings, idents] = await Promise.all(
      ["working-tree-encoding", "ident"].map((name) => attributeOf(this.#root, name, [...files.keys()], options)),
    );
    const converted: Files = new Map(files);
    for (const [index, [path, file]] of [...files].entries()) {
      if (!file || file.mode === LINK_MODE || ![encodings?.[index], idents?.[index]].some(isGiven)) continue;
      const bytes = await (form === "stored" ? this.#toStored(path, file.bytes) : this.#toDisk(path, file.bytes));
      converted.set(path, { ...file, bytes });
    }
    return converted;
  }

  async #toStored(path: RawPath, input: Buffer): Promise<Buffer> {
    const store = ["-c", "core.safecrlf=false", "hash-object", "-w", "--stdin", `--path=${pathText(path)}`];
    const id = await git(this.#root, store, { env: this.#env, input });
    return gitBytes(this.#root, ["cat-file", "blob", id], { env: this.#env });
  }

  async #toDisk(path: RawPath, input: Buffer): Promise<Buffer> {
    const env = this.#env;
    const id = await git(this.#root, ["hash-object", "-w", "--stdin", "--no-filters"], { env, input });
    // Unlike other commands, cat-file takes this path from the repository's top.
    const prefix = await git(this.#root, ["rev-parse", "--show-prefix"], { env });
    return gitBytes(this.#root, ["cat-file", "--filters", `--path=${prefix}${pathText(path)}`, id], { env });
  }

  #fileAt(path: RawPath): FileVersion | undefined {
    const stats = this.#fileAbove(path) === undefined ? this.#stat(path) : undefined;
    if (stats?.isSymbolicLink()) return { mode: LINK_MODE, bytes: readlinkSync(this.#absolute(path), "buffer") };
    if (!stats?.isFile()) return undefined;
    return { mode: stats.mode & 0o100 ? "100755" : "100644", bytes: readFileSync(this.#absolute(path)) };
  }

  /** A file or a link that is where one of the path's folders should be. */
  #fileAbove(path: RawPath): RawPath | undefined {
    const folders = [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
    return folders.find((folder) => this.#stat(folder)?.isDirectory() === false);
  }

  #filesWithin(path: RawPath): RawPath[] {
    if (!this.#stat(path)?.isDirectory()) return [];
    return readdirSync(this.#absolute(path), "latin1")
      .map((name) => `${path}/${name}`)
      .flatMap((inner) => (this.#stat(inner)?.isDirectory() ? this.#filesWithin(inner) : inner));
  }

  #stat(path: RawPath): Stats | undefined {
    return lstatSync(this.#absolute(path), { throwIfNoEntry: false });
  }

  #absolute(path: RawPath): Buffer {
    return pathBytes(`${rawPath(this.#root)}/${path}`);
  }
}

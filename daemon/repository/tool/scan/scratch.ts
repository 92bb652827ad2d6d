import { createHash, type Hash } from "node:crypto";
import { appendFileSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { PaddockError } from "../../../../src/protocol/errors.ts";
import { pathText, type RawPath } from "../../../../src/protocol/raw-path.ts";
import { Git, TEMPORARY, withFile } from "../git.ts";
import { type Files, indexInfo, MODES, onDisk } from "./files.ts";

export type ObjectFormat = "sha1" | "sha256";

const SETTINGS = {
  "core.commitGraph": "false",
  "core.multiPackIndex": "false",
  "core.looseCompression": "0",
  "core.protectNTFS": "false",
  "core.protectHFS": "false",
};

export async function withScratch<T>(format: ObjectFormat, work: (scratch: Scratch) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(TEMPORARY, "paddock-scratch-"));
  // The daemon ends a diff whose caller has gone.
  const abandon = (): void => {
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    process.exit(1);
  };
  process.once("SIGTERM", abandon);
  try {
    return await work(new Scratch(folder, format));
  } finally {
    process.off("SIGTERM", abandon);
    await rm(folder, { recursive: true });
  }
}

/**
 * A temporary repository, in which git sees none of the agent's settings, attributes, refs or hooks.
 * The agent's objects enter it only after their hashes have been checked.
 */
export class Scratch {
  readonly git: Git;
  /** Reads the agent's objects and index files as they are. Nothing that it says is believed unchecked. */
  readonly #unchecked: Git;
  readonly #folder: string;
  readonly #format: ObjectFormat;
  readonly #stores = new Set<RawPath>();
  #names = 0;

  constructor(folder: string, format: ObjectFormat) {
    this.#folder = folder;
    this.#format = format;
    this.git = this.#newRepository();
    this.#unchecked = this.#newRepository();
  }

  /** A path at which there is nothing yet. */
  newPath(): string {
    return join(this.#folder, String(this.#names++));
  }

  newFolder(): string {
    const folder = this.newPath();
    mkdirSync(folder);
    return folder;
  }

  /** Another name for a path, which can be a program's argument whatever bytes the path has. */
  alias(path: RawPath): string {
    const link = this.newPath();
    symlinkSync(onDisk(path), link);
    return link;
  }

  /** git at the top of a working tree, with an index of its own that holds `files`. */
  async gitIn(folder: RawPath, files?: Files): Promise<Git> {
    const git = this.git.with({ env: { GIT_WORK_TREE: ".", GIT_INDEX_FILE: this.newPath() } }, this.alias(folder));
    if (files?.size) await git.run(["update-index", "-z", "--index-info"], { stdin: indexInfo(files) });
    return git;
  }

  async writeTree(files: Files): Promise<string> {
    return (await this.gitIn(this.#folder, files)).run(["write-tree"]);
  }

  /** The files of a tree that was written here. */
  async filesOf(tree: string): Promise<Files> {
    const lines = await this.withStores(this.git).list(["ls-tree", "-r", "-z", tree]);
    return new Map(
      lines.map((line) => {
        const tab = line.indexOf("\t");
        const [mode = "", , id = ""] = line.slice(0, tab).split(" ");
        return [line.slice(tab + 1), { mode, id }];
      }),
    );
  }

  /** Lets a git of this repository read the stores too, unchecked. Not for making a diff. */
  withStores(git: Git): Git {
    return git.with({ env: { GIT_ALTERNATE_OBJECT_DIRECTORIES: join(this.#unchecked.folder, "objects") } });
  }

  /** The hash that gives an object's id, once its content has been added. */
  hash(type: string, size: number): Hash {
    return createHash(this.#format).update(`${type} ${size}\0`);
  }

  idOf(content: Buffer, type = "blob"): string {
    return this.hash(type, content.length).update(content).digest("hex");
  }

  /** Lets objects be read from a git folder. */
  addStore(gitFolder: RawPath): void {
    if (this.#stores.has(gitFolder)) return;
    this.#stores.add(gitFolder);
    appendFileSync(join(this.#unchecked.folder, "objects/info/alternates"), `${this.alias(gitFolder)}/objects\n`);
  }

  /** What git prints about the stores, or nothing if it fails. */
  async ask(args: readonly string[], env: Record<string, string> = {}): Promise<string[]> {
    return (await this.#unchecked.with({ env }).find(args))?.split("\0").slice(0, -1) ?? [];
  }

  /** Objects from the stores, each under its true id. So one that is missing or was tampered with is absent. */
  async read(names: readonly string[]): Promise<Map<string, Buffer>> {
    const objects = new Map<string, Buffer>();
    if (names.length === 0) return objects;
    const { stdout } = await this.#unchecked.attempt(["cat-file", "--batch"], { stdin: names.join("\n") });
    for (let at = 0, end = stdout.indexOf("\n"); end !== -1; end = stdout.indexOf("\n", at)) {
      const [, type, size] = stdout.slice(at, end).split(" ");
      at = end + 1;
      if (size === undefined) continue;
      const content = Buffer.from(stdout.slice(at, at + Number(size)), "latin1");
      objects.set(this.idOf(content, type), content);
      at += content.length + 1;
    }
    return objects;
  }

  /** The content of each of these files. */
  async contents(files: readonly [RawPath, { id: string }][]): Promise<[RawPath, Buffer][]> {
    const blobs = await this.read(files.map(([, { id }]) => id));
    return files.map(([path, { id }]) => [path, blobs.get(id) ?? damaged(`its copy of ${pathText(path)}`)]);
  }

  /** Brings in the blobs of these files that are not here yet. Unpacking works out each one's id afresh. */
  async fetch(files: Files): Promise<void> {
    const wanted = await this.#missing(blobsOf(files));
    if (wanted.length === 0) return;
    const pack = await this.#pack(this.#unchecked, wanted);
    if (pack) await unpack(pack, this.git);
    const [lost] = await this.#missing(wanted);
    for (const [path, { id }] of files) if (id === lost) damaged(`its copy of ${pathText(path)}`);
  }

  /** Gives a repository the blobs of these files. */
  async send(files: Files, repository: Git): Promise<void> {
    if (blobsOf(files).length === 0) return;
    await this.fetch(files);
    const pack = await this.#pack(this.git, blobsOf(files));
    if (!pack) throw new PaddockError("git_failed", "The changed files could not be packed. The disk may be full.");
    await unpack(pack, repository);
  }

  async #missing(ids: readonly string[]): Promise<string[]> {
    if (ids.length === 0) return [];
    const answers = await this.git.run(["cat-file", "--batch-check"], { stdin: ids.join("\n") });
    return answers.match(/^\w+(?= missing$)/gm) ?? [];
  }

  async #pack(from: Git, ids: readonly string[]): Promise<string | undefined> {
    const pack = this.newPath();
    const command = ["pack-objects", "--quiet", "--window=0", "--stdout"];
    const stdin = ids.map((id) => `${id}\n`).join("");
    const { ok } = await withFile(pack, "wx", (stdout) => from.attempt(command, { stdin, stdout }));
    return ok ? pack : undefined;
  }

  /** By hand, as `git init` takes several times as long. */
  #newRepository(): Git {
    const folder = this.newPath();
    for (const name of ["objects/info", "refs"]) mkdirSync(join(folder, name), { recursive: true });
    writeFileSync(join(folder, "HEAD"), "ref: refs/heads/main\n");
    const config = `[core]\nrepositoryFormatVersion = 1\n[extensions]\nobjectFormat = ${this.#format}\n`;
    writeFileSync(join(folder, "config"), config);
    return new Git(folder, { isolated: true, encoding: "latin1", env: { GIT_DIR: folder }, config: SETTINGS });
  }
}

export function damaged(what: string): never {
  const way = "Fetch the starting commit again, or roll back to a checkpoint. The files themselves can still be read.";
  throw new PaddockError("git_failed", `The repository is damaged: ${what} is missing or was altered. ${way}`);
}

function blobsOf(files: Files): string[] {
  return [...files.values()].filter(({ mode }) => mode !== MODES.submodule).map(({ id }) => id);
}

async function unpack(pack: string, into: Git): Promise<void> {
  await withFile(pack, "r", (stdin) => into.run(["index-pack", "--stdin"], { stdin }));
}

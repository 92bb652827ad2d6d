import { limits } from "../protocol/limits/index.ts";
import { decodeText } from "../protocol/text.ts";

/** A repository's files. Paths are relative to its top folder, which is "". */
export interface Files {
  list(folder: string): { files: string[]; folders: string[] };
  read(path: string): Uint8Array;
}

/** These hold other people's code, generated files, or things beside the project, so they are not searched. */
const SKIPPED_FOLDERS = new Set([
  ...["node_modules", "vendor", "vendored", "third_party", "third-party", "deps", "external", "venv", "env"],
  ...["dist", "build", "out", "target", "tmp", "coverage"],
  ...["test", "tests", "spec", "fixture", "fixtures", "testdata", "fuzz", "bench", "benchmark", "benchmarks"],
  ...["doc", "docs", "example", "examples", "sample", "samples", "demo", "demos", "template", "templates"],
  // Their SDKs cannot be had here.
  ...["android", "ios"],
]);

/** One folder that may hold a project. */
export class Folder {
  readonly path: string;
  readonly parent: Folder | undefined;
  readonly #files: Files;
  readonly #names: ReadonlySet<string>;

  constructor(files: Files, path: string, names: readonly string[], parent?: Folder) {
    this.path = path;
    this.parent = parent;
    this.#files = files;
    this.#names = new Set(names);
  }

  /** Whether it has any of these files. */
  has(...names: string[]): boolean {
    return names.some((name) => this.#names.has(name));
  }

  pathOf(name: string): string {
    return this.path ? `${this.path}/${name}` : name;
  }

  /** A file's text with plain line ends, or none if there is no such file. `name` may lead into a subfolder. */
  text(name: string): string {
    const bytes = name.includes("/") || this.has(name) ? this.#files.read(this.pathOf(name)) : new Uint8Array();
    return decodeText(bytes).replaceAll(/\r\n?/g, "\n");
  }

  /** The folders around it, from the inside out. */
  ancestors(): Folder[] {
    return this.parent ? [this.parent, ...this.parent.ancestors()] : [];
  }
}

/** The folders in which projects are looked for: the top one, then the others level by level. */
export function foldersOf(files: Files): Folder[] {
  const found: Folder[] = [];
  const queue: { path: string; depth: number; parent?: Folder }[] = [{ path: "", depth: 0 }];
  for (const { path, depth, parent } of queue) {
    const listed = files.list(path);
    // A submodule or another checkout is a repository of its own.
    if (parent && [...listed.files, ...listed.folders].includes(".git")) continue;
    const folder = new Folder(files, path, listed.files, parent);
    found.push(folder);
    if (depth === limits.projectDepth) continue;
    const inner = listed.folders.filter((name) => !/^[._]/.test(name) && !SKIPPED_FOLDERS.has(name.toLowerCase()));
    for (const name of inner.sort().slice(0, limits.projectFolders - queue.length)) {
      queue.push({ path: folder.pathOf(name), depth: depth + 1, parent: folder });
    }
  }
  return found;
}

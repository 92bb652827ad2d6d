import { isUtf8 } from "node:buffer";
import { PaddockError } from "../../protocol/errors.ts";
import { pathText, type RawPath, rawPath } from "../../protocol/raw-path.ts";
import { attributeOf, checksOutAsCrlf, isGiven } from "../folder/attributes.ts";
import { git, gitBytes, type PlaceInRepository, readBlobs } from "../folder/git.ts";
import { joinFields, splitFields } from "../folder/git-fields.ts";
import { scratchPath } from "../folder/scratch.ts";
import type { Destination, Existing, Merge } from "../merge/merge-changes.ts";
import { type FileVersion, LINK_MODE } from "../merge/merge-file.ts";
import { listed } from "../output/format.ts";
import { type LfsFile, lfsFilesIn } from "./lfs.ts";

export interface NewTree {
  readonly tree: string;
  /** What differs from the commit, from the repository's top. */
  readonly paths: string[];
  readonly lfsFiles: LfsFile[];
}

/** One folder's files in a commit of the user's repository. It changes neither their files nor their index. */
export class CommitFiles implements Destination {
  readonly #top: string;
  readonly #prefix: RawPath;
  readonly #commit: string;
  #entries: Promise<Map<RawPath, { mode: string; id: string }>> | undefined;

  constructor({ top, prefix }: PlaceInRepository, commit: string) {
    this.#top = top;
    this.#prefix = rawPath(prefix);
    this.#commit = commit;
  }

  async read(relative: RawPath[]): Promise<Existing[]> {
    const paths = relative.map((path) => this.#prefix + path);
    this.#entries ??= this.#listEntries();
    const entries = await this.#entries;
    const ids = paths.flatMap((path) => entries.get(path)?.id ?? []);
    const [blobs, filters, crlf] = await Promise.all([
      readBlobs(this.#top, ids),
      attributeOf(this.#top, "filter", paths),
      checksOutAsCrlf(this.#top, paths),
    ]);
    const existing: Existing[] = [];
    for (const [index, path] of paths.entries()) {
      const { mode = "", id = "" } = entries.get(path) ?? {};
      // The agent was given what a filter such as Git LFS writes to disk, and not what it stores.
      const isFiltered = id !== "" && mode !== LINK_MODE && isGiven(filters[index]);
      const bytes = isFiltered
        ? await gitBytes(this.#top, ["cat-file", "--filters", `--path=${pathText(path)}`, id])
        : blobs.get(id);
      existing.push({ file: bytes && { mode, bytes }, wantsCrlf: crlf[index] === true });
    }
    return existing;
  }

  /** Stores the commit's tree with a merge's files in it, converted and filtered as `git add` would. */
  async writeTree({ before, after }: Merge): Promise<NewTree> {
    const files = [...after].map(([path, file]) => ({ path: this.#prefix + path, file, old: before.get(path) }));
    const paths = files.map(({ path }) => path);
    const filters = await attributeOf(this.#top, "filter", paths);
    const encodings = await attributeOf(this.#top, "working-tree-encoding", paths);
    const written = [];
    for (const [index, { path, file, old }] of files.entries()) {
      if (!file) continue;
      // git leaves alone a file that was committed with CRLF, and the diff has turned other encodings into UTF-8 already.
      const isStoredForm = old?.bytes.includes("\r\n") || (isGiven(encodings[index]) && isUtf8(file.bytes));
      const isVerbatim = file.mode === LINK_MODE || (isStoredForm && !isGiven(filters[index]));
      written.push({ path, mode: file.mode, id: await this.#store(file, isVerbatim ? undefined : path) });
    }
    const deleted = files
      .filter(({ file }) => !file)
      .map(({ path }) => `0 ${"0".repeat(this.#commit.length)}\t${path}`);
    const input = joinFields([...deleted, ...written.map(({ mode, id, path }) => `${mode} ${id}\t${path}`)]);

    const env = { GIT_INDEX_FILE: scratchPath() };
    await git(this.#top, ["read-tree", this.#commit], { env });
    await git(this.#top, ["update-index", "-z", "--index-info"], { env, input });
    const tree = await git(this.#top, ["write-tree"], { env });
    const compare = ["diff-tree", "-r", "-z", "--name-only", "--ignore-submodules=none", this.#commit, tree];
    const changed = splitFields(await gitBytes(this.#top, compare));
    const displaced = changed.filter((path) => !after.has(path.slice(this.#prefix.length))).map(pathText);
    if (displaced.length > 0) {
      const cause = `The agent's files would replace ${listed(displaced)}, as happens when it works inside a submodule.`;
      throw new PaddockError("conflict", `Nothing was pushed. ${cause} Apply the changes, and commit them yourself.`);
    }
    const regular = written.filter(({ mode }) => mode !== LINK_MODE);
    return { tree, paths: changed.map(pathText), lfsFiles: await lfsFilesIn(this.#top, regular, env) };
  }

  /** Filters run in the user's own folder, so none can pick up a script or a setting that the agent wrote. */
  #store({ bytes }: FileVersion, path: RawPath | undefined): Promise<string> {
    const conversion = path === undefined ? "--no-filters" : `--path=${pathText(path)}`;
    return git(this.#top, ["-c", "core.safecrlf=false", "hash-object", "-w", "--stdin", conversion], { input: bytes });
  }

  async #listEntries(): Promise<Map<RawPath, { mode: string; id: string }>> {
    const lines = splitFields(await gitBytes(this.#top, ["ls-tree", "-r", "-z", this.#commit]));
    const blobs = lines.map((line) => /^(\d+) blob (\w+)\t(.*)$/s.exec(line)).filter((match) => match !== null);
    return new Map(blobs.map(([, mode = "", id = "", path = ""]) => [path, { mode, id }]));
  }
}

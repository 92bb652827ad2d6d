// A patch is what a save lays over its backups. It is a folder: this index, and a numbered copy of each file in it.
// It is stored in R2, so a change to it needs a new `format`.

export const INDEX_FILE = "index.json";

interface Attributes {
  readonly mode: number;
  readonly mtimeMs: number;
}

export interface PatchedFolder extends Attributes {
  readonly type: "folder";
  /** If given, whatever else the folder holds is removed. */
  readonly names?: string[] | undefined;
  readonly entries: [name: string, entry: PatchedEntry][];
}

export interface PatchedFile extends Attributes {
  readonly type: "file";
  /** The name of its copy. Hard links share one. */
  readonly copy: string;
  /** The copy is a GNU tar archive, which keeps holes, of one file called `SPARSE_MEMBER`. */
  readonly sparse: boolean;
}

interface PatchedLink extends Attributes {
  readonly type: "link";
  readonly target: string;
}

export type PatchedEntry = PatchedFolder | PatchedFile | PatchedLink;

export interface PatchIndex {
  readonly format: 1;
  readonly roots: Record<string, PatchedEntry | undefined>;
}

/** tar reads the file from this descriptor, as a command line can hold neither a very long path nor every name. */
export const SPARSE_MEMBER = "3";

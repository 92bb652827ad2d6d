import { PaddockError } from "../../../src/protocol/errors.ts";
import { pathText, type RawPath } from "../../../src/protocol/raw-path.ts";
import type { Git } from "./git.ts";
import { committedAttributes } from "./scan/attributes.ts";
import type { Scan } from "./scan/scan.ts";

// A git filter is a program that turns a file into what is stored of it. Paddock runs none, as it could hide a change.

const QUOTED_PATHS = 10;

/** Refuses to commit a file as it is where the repository insists on a filter, which may be what encrypts it. */
export async function requireNoFilter(git: Git, scan: Scan, changed: readonly RawPath[]): Promise<void> {
  const { scratch, start, files } = scan;
  const attributes = await committedAttributes(
    scratch,
    start,
    changed.filter((path) => files.has(path)),
  );
  for (const [name, paths] of Map.groupBy(attributes.keys(), (path) => attributes.get(path)?.filter)) {
    if (!name || name === "lfs" || (await git.find(["config", "--type=bool", `filter.${name}.required`])) !== "true")
      continue;
    const cause = `The repository stores ${listed(paths)} through the filter ${name}, which Paddock does not run.`;
    throw new PaddockError("unsupported", `${cause} Take the changes from the diff.`);
  }
}

/** Refuses to push new content where Git LFS keeps a pointer, whoever committed it. Paddock uploads no LFS object. */
export async function requireNoNewLfsFiles(git: Git, scan: Scan, commit: string): Promise<void> {
  const { scratch, commits, folder, base } = scan;
  const range = [commit, "--not", "--remotes", "--glob=refs/paddock/*", ...(base ? [base] : [])];
  const command = ["rev-list", "--objects", "--filter=object:type=blob", ...range];
  const history = await git.with({ encoding: "latin1" }).run(command);
  const blobs = new Map(Array.from(history.matchAll(/^(\w+) (.+)$/gm), ([, id = "", path = ""]) => [id, path]));
  // LFS stores an empty file as it is.
  blobs.delete(scratch.idOf(Buffer.alloc(0)));

  // git names each blob once, by the first path that it finds it at.
  const entries = await commits.entries(folder, commit);
  const copies = [...entries].filter(([, { id }]) => blobs.has(id)).map(([path]) => path);
  const attributes = await committedAttributes(scratch, entries, [...new Set([...copies, ...blobs.values()])]);
  const paths = [...attributes.keys()].filter((path) => attributes.get(path)?.filter === "lfs");
  if (paths.length === 0) return;
  const cause = `The repository keeps ${listed(paths)} in Git LFS, and Paddock cannot upload LFS objects.`;
  const way = "Apply the diff in a clone that has LFS and push from there, or take these files out of the commits.";
  throw new PaddockError("unsupported", `${cause} ${way}`);
}

function listed(paths: readonly RawPath[]): string {
  return paths.slice(0, QUOTED_PATHS).map(pathText).join(", ") + (paths.length > QUOTED_PATHS ? " and more" : "");
}

import { existsSync, lstatSync, readdirSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { misuse } from "../input/misuse.ts";
import { git, repositoryEnv } from "./git.ts";
import { mayHoldKeys } from "./key-files.ts";

export interface Entry {
  /** Relative, with `/` between its parts. */
  readonly path: string;
  readonly size: number;
}

interface Listing {
  readonly entries: Entry[];
  /** Files that may hold keys, and that are neither committed nor ignored. */
  readonly heldBack: string[];
}

/** The files that git tracks or would add, as they are on disk now. Submodules count as their files. */
export async function listAsGitSees(folder: string): Promise<Listing> {
  const root = realpathSync(folder);
  const env = await repositoryEnv(root);
  const list = async (...args: string[]): Promise<Set<string>> =>
    new Set((await git(root, [...args, "-z"], { env })).split("\0").filter(Boolean));
  const [tracked, untracked, staged] = await Promise.all([
    list("ls-files", "--cached"),
    list("ls-files", "--others", "--exclude-standard"),
    list(
      "diff",
      "--cached",
      "--name-only",
      "--relative",
      "--diff-filter=A",
      "--find-renames",
      "--ita-visible-in-index",
    ),
  ]);

  const listing: Listing = { entries: [], heldBack: [] };
  for (const path of [...tracked, ...untracked]) {
    const absolute = join(root, requireUtf8(path));
    // A tracked file may have been deleted, or its folder replaced by a link to elsewhere.
    if (!existsSync(`${dirname(absolute)}/`) || realpathSync(dirname(absolute)) !== dirname(absolute)) continue;
    const stats = lstatSync(absolute, { throwIfNoEntry: false });
    if (stats?.isFile() || stats?.isSymbolicLink()) {
      if ((untracked.has(path) || staged.has(path)) && mayHoldKeys(path, absolute)) listing.heldBack.push(path);
      else listing.entries.push({ path, size: stats.size });
    } else if (stats?.isDirectory() && existsSync(join(absolute, ".git"))) {
      const inner = await listAsGitSees(absolute);
      const within = (name: string): string => `${path.replace(/\/$/, "")}/${name}`;
      for (const entry of inner.entries) listing.entries.push({ ...entry, path: within(entry.path) });
      listing.heldBack.push(...inner.heldBack.map(within));
    }
  }
  return listing;
}

/** Every file, link and folder under `root`. */
export function* listAll(root: string, prefix = ""): Generator<Entry> {
  for (const name of readdirSync(join(root, prefix))) {
    const path = requireUtf8(`${prefix}${name}`);
    const stats = lstatSync(join(root, path));
    if (stats.isFile() || stats.isSymbolicLink()) yield { path, size: stats.size };
    if (!stats.isDirectory()) continue;
    yield* listAll(root, `${path}/`);
    // After its contents, in case it is read-only.
    yield { path, size: 0 };
  }
}

function requireUtf8(path: string): string {
  if (path.includes("\ufffd")) throw misuse(`The name of ${path} is not UTF-8. Rename it.`);
  return path;
}

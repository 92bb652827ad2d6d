import { writeFileSync } from "node:fs";
import type { RawPath } from "../../../../src/protocol/raw-path.ts";
import { gitFailure } from "../git.ts";
import { type Entry, type Files, indexInfo, isInside, MODES } from "./files.ts";
import { gitFolderOf } from "./git-folder.ts";
import type { LiveFolder } from "./live-folder.ts";
import type { Scratch } from "./scratch.ts";

/** git only warns of a folder that it cannot list, and goes on without it. */
const UNLISTED = /^warning: could not open directory '(.*?)\/?': ([^:\n]+)$/gms;
const VANISHED = ["No such file or directory", "Not a directory"];

export interface Search {
  /** The files that are known already. */
  readonly tracked: Files;
  readonly patterns: readonly string[];
  /** The `.gitignore` files on the disk apply too. */
  readonly obeysDisk: boolean;
  /** Folders that are no part of this working tree. */
  readonly elsewhere: readonly RawPath[];
}

export interface NewFiles {
  readonly paths: RawPath[];
  /** The repositories inside the working tree, whose files are among `paths`. */
  readonly repositories: RawPath[];
}

/** The files in a working tree that are neither tracked nor ignored. */
export async function findNewFiles(scratch: Scratch, disk: LiveFolder, search: Search): Promise<NewFiles> {
  const rules = scratch.newPath();
  writeFileSync(rules, search.patterns.map((pattern) => `${pattern}\n`).join(""), "latin1");
  const fromDisk = search.obeysDisk ? ["--exclude-per-directory=.gitignore"] : [];
  const git = await scratch.gitIn(disk.folder, search.tracked);
  const isOurs = (path: RawPath): boolean => !search.elsewhere.some((folder) => isInside(path, folder));
  const repositories: RawPath[] = [];

  for (;;) {
    const listing = await git.attempt(["ls-files", "-z", "--others", `--exclude-from=${rules}`, ...fromDisk]);
    if (!listing.ok) throw gitFailure("The files could not be listed", listing);
    for (const [, folder = "", reason = ""] of listing.stderr.matchAll(UNLISTED)) {
      if (!VANISHED.includes(reason) && isOurs(`${folder}/`)) disk.unreadable.add(folder);
    }
    const found = listing.stdout.split("\0").slice(0, -1).filter(isOurs);
    const nested = found.filter((path) => path.endsWith("/")).map((path) => path.slice(0, -1));
    const unopened = nested.filter((path) => !repositories.includes(path));
    if (unopened.length === 0) {
      for (const path of nested) disk.unreadable.add(path);
      return { paths: found.filter((path) => !path.endsWith("/")), repositories };
    }
    // git stops at a nested repository, unless its index has a file in there.
    const entry = { mode: MODES.file, id: scratch.idOf(Buffer.alloc(0)) };
    const placeholders = new Map(unopened.map((path) => [`${path}/${crypto.randomUUID()}`, entry]));
    await git.run(["update-index", "-z", "--index-info"], { stdin: indexInfo(placeholders) });
    repositories.push(...unopened);
  }
}

export interface IndexEntry extends Entry {
  /** A sparse checkout leaves it off the disk. */
  readonly isSparse: boolean;
}

/** What a working tree's own index lists. The agent writes that, so it may add to a diff and never take from one. */
export async function indexOf(scratch: Scratch, folder: RawPath): Promise<Map<RawPath, IndexEntry>> {
  const gitFolder = gitFolderOf(folder);
  const index = new Map<RawPath, IndexEntry>();
  if (!gitFolder) return index;
  const env = { GIT_INDEX_FILE: `${scratch.alias(gitFolder.own)}/index` };
  for (const line of await scratch.ask(["ls-files", "-z", "-t", "--stage"], env)) {
    const tab = line.indexOf("\t");
    const [tag, mode = "", id = ""] = line.slice(0, tab).split(" ");
    index.set(line.slice(tab + 1), { mode, id, isSparse: tag === "S" });
  }
  return index;
}

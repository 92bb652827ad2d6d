import { lstatSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { misuse } from "../input/misuse.ts";
import { listed } from "../output/format.ts";
import { oneLine } from "../output/plain.ts";
import { git, type PlaceInRepository, placeInRepository } from "./git.ts";
import { type Entry, listAll, listAsGitSees } from "./listing.ts";
import { outerIgnoreRules } from "./outer-ignores.ts";

export interface SelectionOptions {
  readonly include?: string[] | undefined;
  readonly wholeRepo?: boolean | undefined;
}

/** What of a user's folder goes to a sandbox. */
export interface Selection {
  /** The folder that becomes the sandbox's workspace. */
  readonly folder: string;
  readonly entries: Entry[];
  /** Ignore rules that hold there and that no uploaded file states. */
  readonly ignore: string[];
  /** Set if a whole repository goes, with its history. Its `prefix` is where the agent works. */
  readonly repository: PlaceInRepository | undefined;
  /** What the user should know about what stays behind. */
  readonly notes: string[];
}

export async function selectFiles(given: string, { include = [], wholeRepo }: SelectionOptions): Promise<Selection> {
  const real = realpathSync(given);
  const place = await placeInRepository(real);
  if (wholeRepo && !place) throw misuse(`--whole-repo needs a folder in a git repository, and ${given} is in none.`);
  const repository = wholeRepo ? place : undefined;
  const folder = repository ? resolve(repository.top) : real;

  const listing = await listAsGitSees(folder);
  const included = include.flatMap((path) => entriesAt(folder, resolve(real, path)));
  const entries = new Map([...listing.entries, ...included].map((entry) => [entry.path, entry]));
  const heldBack = listing.heldBack.filter((path) => !entries.has(path));
  const notes = [
    heldBack.length > 0 && heldBackNote(heldBack.map((path) => relative(real, join(folder, path)))),
    entries.size === 0 && `git sees no files in ${oneLine(folder)}, so the sandbox starts empty.`,
    place && !repository && (await restOfRepositoryNote(place)),
  ].filter((note) => typeof note === "string");
  const ignore = place ? await outerIgnoreRules(repository ? { ...place, prefix: "" } : place) : [];
  return { folder, entries: [...entries.values()], ignore, repository, notes };
}

/** A file that the user named, or all that is in a folder that they named. */
function entriesAt(root: string, absolute: string): Entry[] {
  const stats = lstatSync(absolute, { throwIfNoEntry: false });
  if (!stats) throw misuse(`--include: there is no ${absolute}.`);
  const path = relative(root, join(realpathSync(dirname(absolute)), basename(absolute))).replaceAll(sep, "/");
  if (/^(\.\.(\/|$)|$)/.test(path) || isAbsolute(path)) throw misuse(`--include: ${absolute} is not inside ${root}.`);
  const entries = stats.isDirectory() ? [...listAll(root, `${path}/`)] : [{ path, size: stats.size }];
  return entries.filter((entry) => !entry.path.split("/").includes(".git"));
}

function heldBackNote(paths: string[]): string {
  const [stays, it] = paths.length === 1 ? ["stays", "it"] : ["stay", "they"];
  return `${listed(paths)} ${stays} here, as ${it} may hold secrets. To send a file, name it with --include.`;
}

async function restOfRepositoryNote({ top, prefix }: PlaceInRepository): Promise<string | undefined> {
  if (prefix === "") return undefined;
  const outside = await git(top, ["ls-files", "-z", "--", `:(exclude,literal)${prefix}`]);
  const names = new Set(outside.split("\0").flatMap((path) => (path ? outermost(path, prefix) : [])));
  if (names.size === 0) return undefined;
  const rank = (name: string): number =>
    /(^|\/)(AGENTS|CLAUDE)\.md$/.test(name) ? 0 : basename(name).startsWith(".") ? 2 : 1;
  const rest = listed([...names].sort((a, b) => rank(a) - rank(b)));
  return `Only ${oneLine(prefix)} is sent, so the agent will not see ${rest}. To send all of it, add --whole-repo.`;
}

/** The highest folder of `path` that is not on the way to `prefix`, or else the file itself. */
function outermost(path: string, prefix: string): string {
  const folders = [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1));
  return folders.find((folder) => !prefix.startsWith(folder)) ?? path;
}

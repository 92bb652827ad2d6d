import { existsSync, lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PaddockError } from "../../../src/protocol/errors.ts";
import { limits } from "../../../src/protocol/limits/index.ts";
import { pathText, rawPath } from "../../../src/protocol/raw-path.ts";
import { describeUnfinished, type Unfinished } from "../../../src/protocol/unfinished.ts";
import { filesWithMarkers } from "./conflict-markers.ts";
import { Git } from "./git.ts";
import { gitFolderOf } from "./scan/git-folder.ts";
import type { Scan } from "./scan/scan.ts";

type Operation = Unfinished["operation"];

/** What each operation keeps in the git folder. The first match wins, as a rebase picks commits and may merge. */
const STATE_FILES: [name: string, operation: Operation][] = [
  ["rebase-apply/applying", "am"],
  ["rebase-apply", "rebase"],
  ["rebase-merge", "rebase"],
  ["MERGE_HEAD", "merge"],
  ["CHERRY_PICK_HEAD", "cherry-pick"],
  ["REVERT_HEAD", "revert"],
  ["BISECT_LOG", "bisect"],
];

const CONFLICT_MARKERS = [/^<{7,} /m, /^>{7,} /m];

/** Refuses to deliver work from a repository whose files may hold conflict markers. */
export async function requireFinished(git: Git, scan: Scan): Promise<void> {
  const unfinished = await unfinishedIn(git, scan);
  if (unfinished) throw new PaddockError("conflict", describeUnfinished(unfinished));
}

export async function unfinishedIn(git: Git, scan: Scan): Promise<Unfinished | null> {
  const recorded = await recordedIn(git);
  if (recorded) return recorded;
  const marked = await filesWithMarkers(git, scan);
  return marked.length > 0 ? { operation: null, unmerged: marked.slice(0, limits.statusPaths).map(pathText) } : null;
}

/** What git knows to be under way in a repository or in one of its submodules, whose files are in the diff too. */
async function recordedIn(git: Git): Promise<Unfinished | null> {
  const [operation, entries, resolved] = await Promise.all([
    operationIn(git),
    indexEntries(git, "--stage"),
    indexEntries(git, "--resolve-undo"),
  ]);
  const unmerged = new Set(entries.filter(({ stage }) => stage !== "0").map(({ path }) => path));
  for (const entry of resolved) if (await wasAddedWithMarkers(git, entry)) unmerged.add(entry.path);
  if (operation || unmerged.size > 0) return { operation, unmerged: [...unmerged].slice(0, limits.statusPaths) };

  for (const { path } of entries.filter(({ mode, path }) => mode === "160000" && git.holdsRepository(path))) {
    const inner = await recordedIn(new Git(join(git.folder, path)));
    if (inner) return { ...inner, unmerged: inner.unmerged.map((name) => `${path}/${name}`) };
  }
  return null;
}

async function operationIn(git: Git): Promise<Operation> {
  const folder = pathText(gitFolderOf(rawPath(git.folder))?.own ?? "");
  const found = STATE_FILES.find(([name]) => existsSync(join(folder, name)));
  if (found) return found[1];
  // Between two commits of a series, only the list of the remaining ones is left.
  const remaining = join(folder, "sequencer/todo");
  if (!existsSync(remaining)) return null;
  return readFileSync(remaining, "utf8").startsWith("revert") ? "revert" : "cherry-pick";
}

interface IndexEntry {
  readonly mode: string;
  readonly id: string;
  readonly stage: string;
  readonly path: string;
}

async function indexEntries(git: Git, kind: string): Promise<IndexEntry[]> {
  // A damaged index must not stand in the way of a status, which does not depend on it.
  const lines = (await git.find(["ls-files", "-z", kind]))?.split("\0").slice(0, -1) ?? [];
  return lines.map((line) => {
    const tab = line.indexOf("\t");
    const [mode = "", id = "", stage = ""] = line.slice(0, tab).split(" ");
    return { mode, id, stage, path: line.slice(tab + 1) };
  });
}

/** `git add` takes a conflict for resolved, whatever is in the file. Markers that our side already had are its text. */
async function wasAddedWithMarkers(git: Git, { id, stage, path }: IndexEntry): Promise<boolean> {
  const file = join(git.folder, path);
  if (stage !== "2" || !existsSync(file) || !lstatSync(file).isFile()) return false;
  const hasMarkers = (text: string): boolean => CONFLICT_MARKERS.every((marker) => marker.test(text));
  return hasMarkers(readFileSync(file, "latin1")) && !hasMarkers((await git.find(["cat-file", "blob", id])) ?? "");
}

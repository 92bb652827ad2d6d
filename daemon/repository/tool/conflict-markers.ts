import { readFileSync } from "node:fs";
import { limits } from "../../../src/protocol/limits/index.ts";
import { pathText, type RawPath } from "../../../src/protocol/raw-path.ts";
import type { Git } from "./git.ts";
import { differingPaths } from "./scan/files.ts";
import { LiveFolder } from "./scan/live-folder.ts";
import type { Scan } from "./scan/scan.ts";

/** The line that ends a conflict. git names the other side there. */
const CLOSING = /^>{7} ([^\s:]*)/gm;

function conflictsIn(text: string): number {
  return Math.min(text.match(/^<{7} /gm)?.length ?? 0, text.match(CLOSING)?.length ?? 0);
}

/**
 * The changed files that have gained conflict markers. Only their text tells, once `git reset` or `git stash` has made
 * git forget the conflict. A file that no side had, such as a new fixture, cannot have been in one.
 */
export async function filesWithMarkers(git: Git, scan: Scan): Promise<RawPath[]> {
  const { start, files, folder } = scan;
  const disk = new LiveFolder(folder);
  const marked: RawPath[] = [];
  for (const path of differingPaths(start, files)) {
    const stats = disk.stat(path);
    if (!stats?.isFile() || stats.size > limits.convertedFileBytes) continue;
    const content = disk.attempt(path, (file) => readFileSync(file));
    if (!content?.includes("\n>>>>>>> ")) continue;
    const text = content.toString("latin1");
    const earlier = await earlierText(git, scan, path, text);
    if (earlier !== undefined && conflictsIn(text) > conflictsIn(earlier)) marked.push(path);
  }
  return withoutExempt(scan, marked);
}

/** The file as the starting commit has it, or else the commit that its markers name. */
async function earlierText(
  git: Git,
  { scratch, start }: Scan,
  path: RawPath,
  text: string,
): Promise<string | undefined> {
  const original = start.get(path);
  if (original) return (await scratch.read([original.id])).get(original.id)?.toString("latin1");
  const [[, side] = []] = text.matchAll(CLOSING);
  const commit = side && (await git.commitOf(side.replaceAll("\0", "")));
  return commit ? git.find(["cat-file", "blob", `${commit}:${pathText(path)}`]) : undefined;
}

/** Leaves out the files for which the working tree sets `conflict-marker-size`: git's way to say that markers are text. */
async function withoutExempt({ scratch, folder }: Scan, paths: readonly RawPath[]): Promise<RawPath[]> {
  if (paths.length === 0) return [];
  const stdin = paths.map((path) => `${path}\0`).join("");
  const fields = await (await scratch.gitIn(folder)).list(["check-attr", "-z", "--stdin", "conflict-marker-size"], {
    stdin,
  });
  return paths.filter((_, at) => fields[3 * at + 2] === "unspecified");
}

import { randomUUID } from "node:crypto";
import { writeSync } from "node:fs";
import { rm, stat } from "node:fs/promises";
import { join } from "node:path";
import type { ChangedFile } from "../../../src/protocol/api/diff-files.ts";
import { asManyAsFit } from "../../../src/protocol/as-many-as-fit.ts";
import type { Compared, ToolReply, ToolRequests } from "../../../src/protocol/daemon/repository.ts";
import { limits } from "../../../src/protocol/limits/index.ts";
import { pathText, type RawPath } from "../../../src/protocol/raw-path.ts";
import { comparableAt, requireCommit } from "./checkouts.ts";
import { type Git, TEMPORARY, withFile } from "./git.ts";
import { differingPaths, type Entry, type Files, MODES, only } from "./scan/files.ts";
import { type Scan, withScan } from "./scan/scan.ts";
import { unfinishedIn } from "./unfinished.ts";

const DIFF_TREE = ["diff-tree", "-r", "--find-renames", "-l1000", "--ignore-submodules=none"];
const PATCH = ["--patch", "--binary", "--full-index"];
const CHANGES: Record<string, ChangedFile["change"]> = { A: "added", D: "deleted", R: "renamed" };

/** Trees in the scratch repository, which hold only the files that differ. */
interface Sides {
  readonly base: string | null;
  readonly before: string;
  /** What is compared, one pair of trees after the other. */
  readonly pairs: readonly (readonly [before: string, after: string])[];
  readonly revision: string;
}

export async function sidesOf(git: Git, request: Compared, scan: Scan): Promise<Sides> {
  const { scratch, commits, folder, files } = scan;
  const base = request.base ? await requireCommit(git, request.base) : scan.base;
  const earlier = request.base ? await commits.files(folder, base) : scan.start;
  const paths = differingPaths(earlier, files);
  const treeOf = async (side: Files): Promise<string> => {
    await scratch.fetch(side);
    return scratch.writeTree(side);
  };
  const [old, next] = [only(earlier, paths), only(files, paths)];
  const moved = takeMovedLinks(old, next);
  const [before, after] = [await treeOf(old), await treeOf(next)];
  if (moved.size === 0) return { base, before, pairs: [[before, after]], revision: `${before}..${after}` };
  const [nothing, links] = [await treeOf(new Map()), await treeOf(moved)];
  const pairs = [[before, after] as const, [nothing, links] as const];
  return { base, before, pairs, revision: `${before}..${after}+${links}` };
}

/** Git would show these as renames, with no mode and no target, though a relative link then leads somewhere else. */
function takeMovedLinks(old: Files, next: Files): Files {
  const linksIn = (files: Files): [RawPath, Entry][] => [...files].filter(([, { mode }]) => mode === MODES.link);
  const targets = new Set(linksIn(old).map(([, { id }]) => id));
  const moved = new Map(linksIn(next).filter(([path, { id }]) => targets.has(id) && !old.has(path)));
  for (const path of moved.keys()) next.delete(path);
  return moved;
}

export async function diff(request: ToolRequests["diff"]): Promise<ToolReply<"diff">> {
  const git = comparableAt(request);
  const file = join(TEMPORARY, `paddock-${randomUUID()}.patch`);
  try {
    return await withScan(git, request, async (scan) => {
      const { scratch, unreadable } = scan;
      const { before, pairs, revision } = await sidesOf(git, request, scan);
      const compared = request.originals ? [[await scratch.writeTree(new Map()), before]] : pairs;
      await withFile(file, "wx", async (stdout) => {
        // `git apply` passes over what comes before the first file.
        for (const path of unreadable) writeSync(stdout, `# Cannot be read, so left out: ${quoted(path)}\n`);
        for (const trees of compared) await scratch.git.run([...DIFF_TREE, ...PATCH, ...trees], { stdout });
      });
      return { file, size: (await stat(file)).size, revision };
    });
  } catch (error) {
    await rm(file, { force: true });
    throw error;
  }
}

export async function status(request: Compared): Promise<ToolReply<"status">> {
  const git = comparableAt(request);
  const head = (await git.commitOf("HEAD")) ?? null;
  return withScan(git, request, async (scan) => {
    const { base, pairs, revision } = await sidesOf(git, request, scan);
    const lists = pairs.map((trees) => scan.scratch.git.list([...DIFF_TREE, "-z", "--raw", "--numstat", ...trees]));
    const all = (await Promise.all(lists)).flatMap(changedFiles);
    const files = asManyAsFit(all.slice(0, limits.statusFiles), limits.statusBytes);
    const names = (paths: RawPath[]): string[] => paths.slice(0, limits.statusPaths).map(pathText);
    return {
      path: git.folder,
      branch: (await git.branch()) ?? null,
      head,
      base,
      revision,
      uncommitted: await differsFrom(head, scan),
      files,
      truncated: files.length < all.length,
      unfinished: git.holdsRepository(".") ? await unfinishedIn(git, scan) : null,
      unreadable: names(scan.unreadable),
      setUp: names(scan.setUp.map(([path]) => path)),
    };
  });
}

export async function differsFrom(commit: string | null, { commits, folder, files }: Scan): Promise<boolean> {
  return differingPaths(await commits.files(folder, commit), files).length > 0;
}

function quoted(path: RawPath): string {
  return JSON.stringify(pathText(path));
}

/** git lists every file's change, then every file's counts. A rename has two paths in each. */
function changedFiles(fields: readonly string[]): ChangedFile[] {
  let at = 0;
  const next = (): string => pathText(fields[at++] ?? "");
  const changes: Pick<ChangedFile, "change" | "from" | "path">[] = [];
  while (fields[at]?.startsWith(":")) {
    const change = CHANGES[next().split(" ").at(-1)?.[0] ?? ""] ?? "modified";
    changes.push({ change, ...(change === "renamed" && { from: next() }), path: next() });
  }
  return changes.map((file) => {
    const [additions = null, deletions = null] = next()
      .split("\t", 2)
      .map((count) => (count === "-" ? null : Number(count)));
    if (file.change === "renamed") at += 2;
    return { ...file, additions, deletions };
  });
}

import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import * as z from "zod";
import { asManyAsFit } from "../../../src/protocol/as-many-as-fit.ts";
import type { ToolReply, ToolRequests } from "../../../src/protocol/daemon/repository.ts";
import { limits } from "../../../src/protocol/limits/index.ts";
import { pathText, type RawPath } from "../../../src/protocol/raw-path.ts";
import { repositoryAt } from "./checkouts.ts";
import { requireCommits } from "./fetch.ts";
import { gitFailure } from "./git.ts";
import { moveSubmodules, rewrite } from "./rewrite.ts";
import { differingPaths, type Files, isInside, only, setOrDelete } from "./scan/files.ts";
import { withScan } from "./scan/scan.ts";
import type { Scratch } from "./scan/scratch.ts";

const IDENTITY = { "user.name": "Paddock", "user.email": "paddock@paddock.invalid" };
/** The trees hold only the files that differ, so a folder would seem renamed when one file has left it. */
const SETTINGS = { ...IDENTITY, "merge.directoryRenames": "false" };

/** Brings the changes between two commits into the working files. HEAD and the branches stay as they are. */
export async function merge(request: ToolRequests["merge"]): Promise<ToolReply<"merge">> {
  const { from, to, url } = request;
  const git = repositoryAt(request);
  await requireCommits(git, url, [from, to, ...(request.base ? [request.base] : [])]);
  // A second merge would find a conflict with the first one's markers.
  const note = await git.pathOf(`paddock-merge-${from}-${to}`);
  const earlier = existsSync(note) ? z.array(z.string()).parse(JSON.parse(await readFile(note, "utf8"))) : undefined;

  return withScan(git, request, async (scan) => {
    const { scratch, commits, folder, files } = scan;
    const base = request.base ?? scan.base;
    if (earlier)
      return { conflicts: earlier, setUp: await rewrite({ git, place: request, scan, target: files, base }) };

    const { target, paths } = await merged(
      scratch,
      await commits.files(folder, from),
      files,
      await commits.files(folder, to),
    );
    await moveSubmodules(git, from, to);
    const setUp = await rewrite({ git, place: request, scan, target, base });
    const conflicts = asManyAsFit(paths.map(pathText), limits.statusBytes);
    await writeFile(note, JSON.stringify(conflicts));
    return { conflicts, setUp };
  });
}

async function merged(
  scratch: Scratch,
  common: Files,
  work: Files,
  incoming: Files,
): Promise<{ target: Files; paths: RawPath[] }> {
  const changed = new Set([...differingPaths(common, work), ...differingPaths(common, incoming)]);
  const git = scratch.git.with({ config: SETTINGS });
  // git merges commits, and labels the sides of a conflict with their branches.
  for (const [name, side] of Object.entries({ common, work, incoming })) {
    const files = only(side, changed);
    await scratch.fetch(files);
    const parents = side === common ? [] : ["-p", "common"];
    await git.run([
      "branch",
      name,
      await git.run(["commit-tree", ...parents, "-m", name, await scratch.writeTree(files)]),
    ]);
  }
  const result = await git.attempt(["merge-tree", "--write-tree", "--no-messages", "-z", "work", "incoming"]);
  const [tree, ...stages] = result.stdout.split("\0").slice(0, -1);
  if (!tree) throw gitFailure("The merge failed", result);

  const target = new Map([...work].filter(([path]) => !changed.has(path)));
  for (const [path, entry] of await scratch.filesOf(tree)) target.set(path, entry);
  const paths = new Set<RawPath>();
  for (const [listed, lines] of Map.groupBy(stages, (line) => line.slice(line.indexOf("\t") + 1))) {
    // git moves a file aside, as `name~work`, where the other side has a folder or a link.
    const path = changed.has(listed) ? listed : listed.replace(/~(work|incoming)(_\d+)?$/, "");
    paths.add(path);
    // Where both sides have a file, git has written markers into text and kept the work's side of a binary.
    if (lines.filter((line) => /^100\d+ \w+ [23]\t/.test(line)).length === 2 && path === listed) continue;
    target.delete(listed);
    keepWork(target, work, path);
  }
  return { target, paths: [...paths] };
}

function keepWork(target: Files, work: Files, path: RawPath): void {
  setOrDelete(target, path, work.get(path));
  if (!work.has(path)) return;
  for (const other of target.keys()) if (isInside(other, path) || isInside(path, other)) target.delete(other);
}

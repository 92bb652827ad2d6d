import { readFile, rm, stat } from "node:fs/promises";
import type { ToolReply, ToolRequests } from "../../../src/protocol/daemon/repository.ts";
import { PaddockError } from "../../../src/protocol/errors.ts";
import { MIB } from "../../../src/protocol/limits/units.ts";
import { pathText } from "../../../src/protocol/raw-path.ts";
import { moveHead, repositoryAt } from "./checkouts.ts";
import { requireCommits } from "./fetch.ts";
import { whatGitSaid } from "./git.ts";
import { moveSubmodules, rewrite } from "./rewrite.ts";
import { differingPaths, type Files, isSame, setOrDelete } from "./scan/files.ts";
import { type Scan, withScan } from "./scan/scan.ts";

/** Applies a patch that `diff` made, so that the diff here holds the same. To apply it again changes nothing. */
export async function applyPatch(request: ToolRequests["applyPatch"]): Promise<ToolReply<"applyPatch">> {
  try {
    const git = repositoryAt(request);
    if (request.base) await requireCommits(git, request.url, [request.base]);
    return await withScan(git, request, async (scan) => {
      const { commits, folder } = scan;
      const base = request.base ?? scan.base;
      const target = onTopOfWork(scan, await patched(scan, await commits.files(folder, base), request.file));
      if (base && base !== scan.base) {
        await moveSubmodules(git, scan.base, base);
        await moveHead(git, base);
      }
      return { setUp: await rewrite({ git, place: request, scan, target, base }) };
    });
  } finally {
    await rm(request.file, { force: true });
  }
}

async function patched({ scratch }: Scan, start: Files, file: string): Promise<Files> {
  // A diff with no changes may still name what it could not read.
  if ((await stat(file)).size < MIB && /^(# .*\n)*$/.test(await readFile(file, "utf8"))) return start;
  const git = scratch.withStores(await scratch.gitIn(scratch.newFolder(), start));
  const applied = await git.attempt(["apply", "--cached", "--whitespace=nowarn", file]);
  if (!applied.ok) {
    const cause = "The patch does not apply to the starting commit, so no file was changed.";
    throw new PaddockError(
      "conflict",
      `${cause} Give the commit that it was made from as base. ${whatGitSaid(applied)}`,
    );
  }
  return scratch.filesOf(await git.run(["write-tree"]));
}

function onTopOfWork({ start, files }: Scan, wanted: Files): Files {
  const target = new Map(files);
  for (const path of differingPaths(start, wanted)) {
    if (![start, wanted].some((side) => isSame(files.get(path), side.get(path)))) {
      throw new PaddockError("conflict", `${pathText(path)} has changes of its own, so no file was changed.`);
    }
    setOrDelete(target, path, wanted.get(path));
  }
  return target;
}

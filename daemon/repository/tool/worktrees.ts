import { existsSync } from "node:fs";
import type { ToolReply, ToolRequests } from "../../../src/protocol/daemon/repository.ts";
import { PaddockError } from "../../../src/protocol/errors.ts";
import { prepare, requireNoLink } from "./checkouts.ts";
import { Git } from "./git.ts";
import { usesLfs } from "./lfs.ts";
import { submodulesOf } from "./submodules.ts";

/** Makes a worktree, unless its folder is there already. */
export async function ensureWorktree(request: ToolRequests["ensureWorktree"]): Promise<ToolReply<"ensureWorktree">> {
  const { from, path, branch, url } = request;
  const [origin, git] = [new Git(from), new Git(path)];
  if (existsSync(path)) return { isNew: false, base: (await git.commitOf("HEAD")) ?? null, submodules: [] };

  const kept = await origin.commitOf(`refs/heads/${branch}`);
  const base = kept ?? (await origin.commitOf("HEAD"));
  if (!base) throw new PaddockError("conflict", `${from} has no commit for a worktree to start from. Commit first.`);
  await requireNoLink(path);
  // git may still have a worktree on record here, and without --force would refuse the folder and the branch.
  await origin.run(["worktree", "add", "--quiet", "--force", ...(kept ? [path, branch] : ["-b", branch, path, base])]);
  await prepare(git, base);
  if (await usesLfs(git)) await git.run(["lfs", "checkout"]);
  const submodules = url ? await submodulesOf(git, url) : [];
  return { isNew: true, base, submodules: submodules.filter((each) => origin.holdsRepository(each.path)) };
}

import type { ToolReply, ToolRequests } from "../../../src/protocol/daemon/repository.ts";
import { PaddockError } from "../../../src/protocol/errors.ts";
import { differsFrom } from "./changes.ts";
import { repositoryAt } from "./checkouts.ts";
import { requireNoNewLfsFiles } from "./filters.ts";
import { Git, whatGitSaid } from "./git.ts";
import { gitlinks, requirePublished } from "./gitlinks.ts";
import { exchange, reach, remoteFailure } from "./remote.ts";
import { withScan } from "./scan/scan.ts";
import { requireFinished } from "./unfinished.ts";

export async function planPush(request: ToolRequests["planPush"]): Promise<ToolReply<"planPush">> {
  const git = repositoryAt(request);
  const commit = await git.commitOf(request.commit ?? "HEAD");
  if (!commit && request.commit)
    throw new PaddockError("ref_not_found", `${git.folder} has no commit ${request.commit}.`);
  if (!commit) throw new PaddockError("conflict", `${git.folder} has no commit to push. Commit first.`);
  for (const [path, linked] of await gitlinks(git, commit)) await requirePublished(git, request, path, linked);
  return withScan(git, request, async (scan) => {
    await requireFinished(git, scan);
    await requireNoNewLfsFiles(git, scan, commit);
    return { commit, current: await git.branch(), uncommitted: await differsFrom(commit, scan) };
  });
}

export async function push({ path, url, commit, branch, force, skipHooks }: ToolRequests["push"]): Promise<null> {
  const git = new Git(path);
  const { address } = await reach(git, url);
  const options = ["--porcelain", "--no-follow-tags", "--recurse-submodules=no", ...(skipHooks ? ["--no-verify"] : [])];
  const refspec = `${force ? "+" : ""}${commit}:refs/heads/${branch}`;
  const pushed = await exchange(git, url, ["push", ...options, address, refspec]);
  if (pushed.stdout.includes("\t[rejected]")) {
    const cause = `${branch} has commits that this checkout lacks. Merge them, name another branch, or give force.`;
    throw new PaddockError("conflict", `${cause} ${whatGitSaid(pushed)}`);
  }
  if (!pushed.ok) throw remoteFailure(url, pushed);
  // From now on it counts as published, so a signed commit goes on top of it.
  await git.withoutHooks().run(["update-ref", `refs/paddock/${commit}`, commit]);
  return null;
}

import type { ToolReply, ToolRequests } from "../../../src/protocol/daemon/repository.ts";
import { PaddockError } from "../../../src/protocol/errors.ts";
import { repositoryAt } from "./checkouts.ts";
import { differsFrom, noVerify, requirePublished } from "./commit.ts";
import { said } from "./git.ts";
import { reach, remoteFailure } from "./remote.ts";
import { gitlinks } from "./trees.ts";
import { requireFinished } from "./unfinished.ts";

export async function push(request: ToolRequests["push"]): Promise<ToolReply<"push">> {
  const { url, force, skipHooks } = request;
  const git = await repositoryAt(request);
  await requireFinished(git);
  const head = await git.commitOf("HEAD");
  if (!head) throw new PaddockError("conflict", `${git.folder} has no commit to push. Commit first.`);
  for (const [path, linked] of await gitlinks(git, head)) await requirePublished(git, request, path, linked);
  const current = await git.branch();
  const named = request.branch?.replace(/^refs\/heads\//, "");
  const branch = named ?? (current?.startsWith("paddock/") ? current : request.fallback);

  const { address } = await reach(git, url);
  const options = ["--porcelain", "--no-follow-tags", "--recurse-submodules=no", ...noVerify(skipHooks)];
  const pushed = await git.attempt(["push", ...options, address, `${force ? "+" : ""}${head}:refs/heads/${branch}`]);
  if (pushed.stdout.includes("\t[rejected]")) {
    const cause = `${branch} has commits that this checkout lacks. Merge them, name another branch, or give force.`;
    throw new PaddockError("conflict", `${cause} ${said(pushed)}`);
  }
  if (!pushed.ok) throw remoteFailure(url, pushed);
  return { branch, commit: head, uncommitted: await differsFrom(head, git, request) };
}

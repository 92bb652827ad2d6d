import { join } from "node:path";
import type { ToolReply, ToolRequests } from "../../../src/protocol/daemon/repository.ts";
import { PaddockError } from "../../../src/protocol/errors.ts";
import { repositoryAt } from "./checkouts.ts";
import { type Attempt, Git } from "./git.ts";
import { gitlinks } from "./gitlinks.ts";
import { exchange, reach, remoteFailure } from "./remote.ts";

const NOT_THERE = /couldn't find remote ref|not our ref|unadvertised object/;

export async function fetchBranch(request: ToolRequests["fetchBranch"]): Promise<ToolReply<"fetchBranch">> {
  const git = repositoryAt(request);
  const branch = request.branch.replace(/^refs\/heads\//, "");
  const tracking = `refs/remotes/origin/${branch}`;
  const isThere = await fetchFrom(git, request.url, [`+refs/heads/${branch}:${tracking}`]);
  return { commit: (isThere && (await git.commitOf(tracking))) || null };
}

/** Fetches those of these commits that the repository lacks, and the commits of their checked-out submodules. */
export async function requireCommits(git: Git, url: string | undefined, commits: readonly string[]): Promise<void> {
  for (const commit of commits) {
    const isThere = (await git.commitOf(commit)) || (url && (await fetchFrom(git, url, [keeping(commit)])));
    if (!isThere || !(await git.commitOf(commit))) {
      const where = url ? `Neither ${git.folder} nor ${url} has the` : `${git.folder} has no url, and lacks the`;
      throw new PaddockError("ref_not_found", `${where} commit ${commit}.`);
    }
    for (const [path, linked] of await gitlinks(git, commit)) {
      if (!git.holdsRepository(path)) continue;
      const inner = new Git(join(git.folder, path));
      await requireCommits(inner, (await inner.find(["config", "remote.origin.url"]))?.replace(/\.git$/, ""), [linked]);
    }
  }
}

/** A ref keeps the commit through any garbage collection. */
function keeping(commit: string): string {
  return `${commit}:refs/paddock/${commit}`;
}

/** Returns false if the host has no such ref or commit. */
async function fetchFrom(git: Git, url: string, refspecs: readonly string[]): Promise<boolean> {
  const options = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
  const from = (address: string): Promise<Attempt> =>
    exchange(git.withoutHooks(), url, ["fetch", ...options, address, ...refspecs]);
  // The clone noted the spelling that the host answers to, which saves asking it again.
  const known = await git.find(["config", "remote.origin.url"]);
  const fetched = await from(known === url || known === `${url}.git` ? known : (await reach(git, url)).address);
  if (fetched.ok || NOT_THERE.test(fetched.stderr)) return fetched.ok;
  throw remoteFailure(url, fetched);
}

import { existsSync } from "node:fs";
import { mkdir, readdir, rm, rmdir, stat } from "node:fs/promises";
import { join } from "node:path";
import type { ToolReply, ToolRequests } from "../../../src/protocol/daemon/repository.ts";
import { PaddockError } from "../../../src/protocol/errors.ts";
import { WORKSPACE } from "../../../src/protocol/fields.ts";
import { prepare, requireNoLink } from "./checkouts.ts";
import { Git } from "./git.ts";
import { goModulesOf } from "./go-modules.ts";
import { usesLfs } from "./lfs.ts";
import { exchange, reach, remoteFailure } from "./remote.ts";
import { submodulesOf } from "./submodules.ts";

type Request = ToolRequests["clone"];

interface Target {
  readonly commit: string;
  readonly branch?: string;
}

export async function clone(request: Request): Promise<ToolReply<"clone">> {
  const { path, reuse } = request;
  await requireNoLink(path);
  if (!reuse && existsSync(path) && !((await stat(path)).isDirectory() && (await readdir(path)).length === 0)) {
    throw new PaddockError(
      "conflict",
      `${path} is not empty. Name another folder, or register this one as a checkout.`,
    );
  }
  await mkdir(path, { recursive: true });
  try {
    return await fetchInto(new Git(path), request);
  } catch (error) {
    await discard({ path });
    throw error;
  }
}

export async function discard({ path }: ToolRequests["discard"]): Promise<null> {
  for (const entry of await readdir(path)) await rm(join(path, entry), { recursive: true });
  if (path !== WORKSPACE) await rmdir(path);
  return null;
}

/** Not `git clone`, which takes no commit and cannot build on an earlier clone. */
async function fetchInto(git: Git, { url, ref, submodules }: Request): Promise<ToolReply<"clone">> {
  const { address, defaultBranch } = await reach(git, url);
  await git.run(["init", "--quiet", `--initial-branch=${defaultBranch ?? "main"}`]);
  await git.run(["config", "remote.origin.url", address]);
  await git.run(["config", "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*"]);
  const fetched = await fetch(git, url, "--tags", "--force", "--prune", "--prune-tags", "origin");
  if (!fetched.ok) throw remoteFailure(url, fetched);
  if (defaultBranch) await git.run(["remote", "set-head", "origin", "--", defaultBranch]);

  const target = await resolve(git, url, ref ?? defaultBranch ?? "HEAD");
  if (!target && (ref || (await git.run(["for-each-ref", "--count=1", "refs/remotes"])))) {
    const cause = ref ? `no branch, tag or commit ${JSON.stringify(ref)}` : "no default branch, so it needs a ref";
    const hint = defaultBranch ? ` Its default branch is ${defaultBranch}.` : "";
    throw new PaddockError("ref_not_found", `${url} has ${cause}.${hint}`);
  }
  if (target) await switchTo(git, target);
  await prepare(git, target?.commit);
  return {
    base: target?.commit ?? null,
    branch: target?.branch,
    merged: (await git.attempt(["merge-base", "--is-ancestor", "HEAD", "refs/remotes/origin/HEAD"])).ok,
    usesLfs: await usesLfs(git),
    goModules: await goModulesOf(git, target?.commit),
    submodules: submodules ? await submodulesOf(git, url) : [],
  };
}

function fetch(git: Git, url: string, ...args: string[]): ReturnType<Git["attempt"]> {
  return exchange(git, url, ["fetch", "--quiet", "--no-recurse-submodules", ...args]);
}

/** A branch wins over a tag of the same name, as in `git clone`. */
async function resolve(git: Git, url: string, ref: string): Promise<Target | undefined> {
  for (const branch of ref === "HEAD" ? [] : [ref, ref.replace(/^(refs\/heads|origin)\//, "")]) {
    const commit = await git.commitOf(`refs/remotes/origin/${branch}`);
    if (commit) return { commit, branch };
  }
  const isHash = /^[\da-f]{4,64}$/i.test(ref);
  const known = (await git.commitOf(`refs/tags/${ref}`)) ?? (isHash ? await git.commitOf(ref) : undefined);
  if (known) return { commit: known };

  // Such as `pull/7/head`, or a commit that no branch holds.
  const fetched = await fetch(git, url, "origin", ref);
  if (!fetched.ok && /couldn't find remote ref|not our ref|unadvertised object|invalid refspec/.test(fetched.stderr)) {
    return undefined;
  }
  if (!fetched.ok) throw remoteFailure(url, fetched);
  const commit = await git.commitOf("FETCH_HEAD");
  return commit === undefined ? undefined : { commit };
}

/** Leaves the target's branch as the only local one, and none of an earlier commit's files. */
async function switchTo(git: Git, { commit, branch }: Target): Promise<void> {
  const moves = (await git.commitOf("HEAD")) !== commit;
  await git.run(["checkout", "--quiet", ...(moves ? ["--force"] : []), "--detach", commit]);
  if (moves) await git.run(["clean", "-ffdq"]);
  const deletions = await git.run(["for-each-ref", "--format=delete %(refname)", "refs/heads", "refs/paddock"]);
  if (deletions) await git.run(["update-ref", "--stdin"], { stdin: `${deletions}\n` });
  if (branch) await git.run(["checkout", "--quiet", "--track", "-b", branch, `refs/remotes/origin/${branch}`]);
}

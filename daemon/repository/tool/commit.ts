import { join } from "node:path";
import type { Place, ToolReply, ToolRequests } from "../../../src/protocol/daemon/repository.ts";
import { PaddockError } from "../../../src/protocol/errors.ts";
import { ensureIdentity, repositoryAt } from "./checkouts.ts";
import { Git } from "./git.ts";
import { addAllBut, untrackedRepositories, withTrees } from "./trees.ts";
import { requireFinished } from "./unfinished.ts";

export async function commit(request: ToolRequests["commit"]): Promise<ToolReply<"commit">> {
  const { message, author, skipHooks, checkouts } = request;
  const git = await repositoryAt(request);
  await requireFinished(git);
  const nested = await untrackedRepositories(git);
  const stray = nested.find((folder) => !checkouts.some(({ path }) => path === join(git.folder, folder)));
  if (stray !== undefined) {
    const way = "Delete its .git to commit its files, or ignore it.";
    throw new PaddockError("conflict", `${stray} is a repository of its own, so a commit would lack its files. ${way}`);
  }
  for (const path of await submodulesIn(git)) {
    const inner = new Git(join(git.folder, path));
    const head = (await inner.commitOf("HEAD")) ?? null;
    if (!checkouts.some((each) => each.path === inner.folder) && (await differsFrom(head, inner, request))) {
      const cause = `The submodule ${path} has changes of its own, which a commit would lack.`;
      throw new PaddockError("conflict", `${cause} Take them from the diff, or undo them.`);
    }
    if (head) await requirePublished(git, request, path, head);
  }
  await ensureIdentity(git);
  await addAllBut(git, nested);
  const created = !(await git.attempt(["diff", "--cached", "--quiet", "--no-ext-diff", "--no-textconv"])).ok;
  if (created) {
    const options = [...(author ? [`--author=${author.name} <${author.email}>`] : []), ...noVerify(skipHooks)];
    await git.run(["commit", "--quiet", "--cleanup=whitespace", "--file=-", ...options], { stdin: message });
  }
  return { commit: (await git.commitOf("HEAD")) ?? null, created };
}

export function differsFrom(head: string | null, git: Git, { checkouts }: Place): Promise<boolean> {
  return withTrees(checkouts, async (trees) => (await trees.ofFolder(git)) !== (await trees.ofCommit(git, head)));
}

/** Those in the index that are checked out. */
async function submodulesIn(git: Git): Promise<string[]> {
  const entries = await git.list(["ls-files", "-z", "--stage"]);
  return entries
    .filter((entry) => entry.startsWith("160000 "))
    .map((entry) => entry.slice(entry.indexOf("\t") + 1))
    .filter((path) => git.holdsRepository(path));
}

/** A pointer to a commit that only this disk has would lead nowhere for whoever fetches it. */
export async function requirePublished(git: Git, { checkouts }: Place, path: string, linked: string): Promise<void> {
  if (!git.holdsRepository(path)) return;
  const inner = new Git(join(git.folder, path));
  if (!(await inner.find(["rev-list", "--max-count=1", linked, "--not", "--remotes"]))) return;
  // The commit that it started at need be on no branch. A registered folder's base has files there, and its parent the pointer.
  const base = checkouts.find((each) => each.path === git.folder)?.base ?? "HEAD";
  for (const start of [base, `${base}^`]) {
    if ((await git.find(["rev-parse", "--quiet", "--verify", `${start}:${path}`])) === linked) return;
  }
  const cause = `The submodule ${path} is at a commit that its remote lacks, so nobody else could check it out.`;
  throw new PaddockError("conflict", `${cause} Take its changes from the diff, or undo them.`);
}

export function noVerify(skipHooks: boolean): string[] {
  return skipHooks ? ["--no-verify"] : [];
}

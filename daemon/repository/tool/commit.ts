import type { ToolReply, ToolRequests } from "../../../src/protocol/daemon/repository.ts";
import { PaddockError } from "../../../src/protocol/errors.ts";
import { pathText } from "../../../src/protocol/raw-path.ts";
import { sidesOf } from "./changes.ts";
import { ensureIdentity, moveHead, repositoryAt } from "./checkouts.ts";
import { requireCommits } from "./fetch.ts";
import { requireNoFilter } from "./filters.ts";
import type { Git } from "./git.ts";
import { withSubmodulePointers } from "./gitlinks.ts";
import { differingPaths } from "./scan/files.ts";
import { withScan } from "./scan/scan.ts";
import { writeTree } from "./scan/write-tree.ts";
import { requireFinished } from "./unfinished.ts";

const SIGNED_REFS = "refs/paddock-signed";

type Request = ToolRequests["commit"];

/** Stores the files that the diff is made from, and not what `git add` would make of the folder. */
export async function planCommit(place: ToolRequests["planCommit"]): Promise<ToolReply<"planCommit">> {
  const git = repositoryAt(place);
  const head = (await git.commitOf("HEAD")) ?? null;
  return withScan(git, place, async (scan) => {
    if (place.revision !== undefined && place.revision !== (await sidesOf(git, place, scan)).revision) {
      throw new PaddockError(
        "conflict",
        "The files have changed since you read the diff. Read it again, and commit then.",
      );
    }
    await requireFinished(git, scan);
    const [unreadable] = scan.unreadable;
    if (unreadable !== undefined) {
      const cause = `${pathText(unreadable)} cannot be read, or has a name that git refuses, so a commit would lack it.`;
      throw new PaddockError("conflict", `${cause} Change its mode, rename it or remove it.`);
    }
    const files = await withSubmodulePointers(git, place, scan);
    const changed = differingPaths(await scan.commits.entries(scan.folder, head), files);
    await requireNoFilter(git, scan, changed);
    const tree = await writeTree(scan, files, head);
    return {
      head,
      tree,
      hasChanges: changed.length > 0,
      settled: head ? await newestKnownCommits(git, head, scan.base) : [],
    };
  });
}

/** The newest commits in a history that were fetched, pushed or signed, or that it started from. */
async function newestKnownCommits(git: Git, head: string, base: string | null): Promise<string[]> {
  const known = ["--remotes", "--glob=refs/paddock/*", `--glob=${SIGNED_REFS}/*`, ...(base ? [base] : [])];
  const listed = await git.run(["rev-list", "--boundary", head, "--not", ...known]);
  if (listed === "") return [head];
  const boundary = listed.match(/(?<=^-)\w+/gm);
  return boundary ? (await git.run(["merge-base", "--independent", ...boundary])).split("\n") : [];
}

/** Commits the tree of a plan. */
export async function commit(request: Request): Promise<ToolReply<"commit">> {
  const git = repositoryAt(request);
  const { parents, url, tree, signed } = request;
  await ensureIdentity(git);
  const { name, email } = request.author ?? {};
  const author = git.with({ env: name && email ? { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email } : {} });
  if (!parents) return { commit: await commitWithHooks(author, request), created: true };

  await requireCommits(git, url, parents);
  const [first, second] = parents;
  const isThere = first !== undefined && second === undefined && (await treeOf(git, first)) === tree;
  const commit = isThere
    ? first
    : await (signed ? store(git, signed) : commitExactly(author, tree, parents, request.message));
  await moveHead(git, commit);
  return { commit, created: !isThere };
}

/** Hooks may refuse the commit, and edit the message of one that is not signed. What they do to files stays uncommitted. */
async function commitWithHooks(git: Git, request: Request): Promise<string> {
  const { message, skipHooks, tree, signed } = request;
  const plain = git.withoutHooks();
  await plain.run(["read-tree", "--reset", tree]);
  // Only now, since that may have waited for a commit of the agent's.
  const head = await git.commitOf("HEAD");
  if (signed && head !== (request.head ?? undefined)) {
    throw new PaddockError("conflict", "Another commit was made while this one was being signed. Commit again.");
  }
  const options = ["--quiet", "--allow-empty", "--cleanup=whitespace", "--file=-"];
  await (skipHooks ? plain : git).run(["commit", ...options], { stdin: message });

  const made = await git.run(["rev-parse", "HEAD"]);
  const text = await git.run(["cat-file", "commit", made]);
  const [, madeTree, parents] = /^tree (\w+)\n((?:parent \w+\n)*)/.exec(text) ?? [];
  const followsHead = parents === (head ? `parent ${head}\n` : "");
  if (!signed && madeTree === tree && followsHead) return made;

  const edited = followsHead ? text.slice(text.indexOf("\n\n") + 2) : message;
  const exact = await (signed ? store(git, signed) : commitExactly(git, tree, head ? [head] : [], edited));
  await moveHead(git, exact);
  return exact;
}

function commitExactly(git: Git, tree: string, parents: readonly string[], message: string): Promise<string> {
  return git.run(["commit-tree", ...parents.flatMap((id) => ["-p", id]), tree], { stdin: `${message}\n` });
}

async function store(git: Git, text: string): Promise<string> {
  const id = await git.run(["hash-object", "-t", "commit", "-w", "--stdin"], { stdin: text });
  await git.withoutHooks().run(["update-ref", `${SIGNED_REFS}/${id}`, id]);
  return id;
}

function treeOf(git: Git, commit: string): Promise<string> {
  return git.run(["rev-parse", `${commit}^{tree}`]);
}

import { randomUUID } from "node:crypto";
import { rm, stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { ChangedFile } from "../../../src/protocol/api/git.ts";
import type { Compared, ToolReply } from "../../../src/protocol/daemon/repository.ts";
import { limits } from "../../../src/protocol/limits/index.ts";
import { repositoryAt, requireCommit } from "./checkouts.ts";
import type { Git } from "./git.ts";
import { type Trees, withFile, withTrees } from "./trees.ts";
import { unfinishedIn } from "./unfinished.ts";

/** Plumbing, which heeds none of the settings that dress up `git diff`. */
const DIFF_TREE = ["diff-tree", "-r", "--find-renames", "-l1000", "--ignore-submodules=none"];
const PATCH = ["--patch", "--binary", "--full-index", "--no-ext-diff", "--no-textconv"];
const CHANGES: Record<string, ChangedFile["change"]> = { A: "added", D: "deleted", R: "renamed" };

interface Sides {
  readonly base: string | null;
  readonly after: string;
  /** Compares the two sides. */
  readonly compare: string[];
  readonly git: Git;
}

async function sidesOf(repository: Git, request: Compared, trees: Trees): Promise<Sides> {
  const checkout = request.checkouts.find(({ path }) => path === repository.folder);
  const start = request.base ?? (checkout ? checkout.base : await repository.commitOf("HEAD"));
  const base = start ? await requireCommit(repository, start) : null;
  const before = await trees.ofCommit(repository, base);
  const after = await trees.ofFolder(repository);
  return { base, after, compare: [...DIFF_TREE, before, after], git: await trees.impartial(repository) };
}

export async function diff(request: Compared): Promise<ToolReply<"diff">> {
  const repository = await repositoryAt(request);
  const file = join(tmpdir(), `paddock-${randomUUID()}.patch`);
  try {
    await withTrees(request.checkouts, async (trees) => {
      const { git, compare } = await sidesOf(repository, request, trees);
      await withFile(file, "wx", (stdout) => git.run([...compare, ...PATCH], { stdout }));
    });
  } catch (error) {
    await rm(file, { force: true });
    throw error;
  }
  return { file, size: (await stat(file)).size };
}

export async function status(request: Compared): Promise<ToolReply<"status">> {
  const repository = await repositoryAt(request);
  const head = (await repository.commitOf("HEAD")) ?? null;
  return withTrees(request.checkouts, async (trees) => {
    const { git, compare, base, after } = await sidesOf(repository, request, trees);
    const files = changedFiles(await git.list([...compare, "-z", "--raw", "--numstat"]));
    return {
      path: repository.folder,
      branch: (await repository.branch()) ?? null,
      head,
      base,
      uncommitted: after !== (await trees.ofCommit(repository, head)),
      files: files.slice(0, limits.statusFiles),
      truncated: files.length > limits.statusFiles,
      unfinished: await unfinishedIn(repository),
    };
  });
}

/** git lists every file's change, then every file's counts. A rename has two paths in each. */
function changedFiles(fields: readonly string[]): ChangedFile[] {
  let at = 0;
  const next = (): string => fields[at++] ?? "";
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

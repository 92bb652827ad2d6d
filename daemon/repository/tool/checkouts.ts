import { existsSync, realpathSync } from "node:fs";
import { appendFile, mkdir, readFile, realpath } from "node:fs/promises";
import { dirname, relative } from "node:path";
import type { Place, ToolReply, ToolRequests } from "../../../src/protocol/daemon/repository.ts";
import { PaddockError } from "../../../src/protocol/errors.ts";
import { WORKSPACE } from "../../../src/protocol/fields.ts";
import { literalPattern } from "../../../src/protocol/ignore-pattern.ts";
import { isWithin } from "../../../src/protocol/paths.ts";
import { rawPath } from "../../../src/protocol/raw-path.ts";
import { Git } from "./git.ts";
import { gitFolderOf } from "./scan/git-folder.ts";
import { leftoverPatterns } from "./scan/ignore-rules.ts";

/** The innermost checkout that holds a place's folder, whatever `git init` has made in it, or else its repository. */
export function repositoryAt({ path, checkouts }: Place): Git {
  const paths = checkouts.map((each) => each.path);
  const [owner] = paths.filter((each) => isWithin(path, each)).sort((one, other) => other.length - one.length);
  const git = owner ? new Git(owner) : repositoryAround(path);
  if (git && gitFolderOf(rawPath(git.folder))) return git;
  const others = paths.filter((each) => !isWithin(path, each));
  const way = others.length > 0 ? `Give one of these as path: ${others.join(", ")}` : "Register it as a checkout first";
  throw new PaddockError("not_found", `There is no git repository at ${path}. ${way}.`);
}

/** The same for a diff. In a sandbox that has no repository, that holds all the workspace as new files. */
export function comparableAt(place: Place): Git {
  const hasNone = place.checkouts.length === 0 && isWithin(place.path, WORKSPACE) && !repositoryAround(place.path);
  return hasNone && existsSync(place.path) ? new Git(WORKSPACE) : repositoryAt(place);
}

function repositoryAround(path: string): Git | undefined {
  if (!existsSync(path)) return undefined;
  if (gitFolderOf(rawPath(path))) return new Git(realpathSync(path));
  return path === "/" ? undefined : repositoryAround(dirname(realpathSync(path)));
}

export async function requireCommit(git: Git, revision: string): Promise<string> {
  const commit = await git.commitOf(revision);
  if (commit) return commit;
  throw new PaddockError(
    "ref_not_found",
    `${git.folder} has no commit ${JSON.stringify(revision)}. Give another base.`,
  );
}

/** A checkout is known by its path, so it may have only one; and behind a link it might not be saved. */
export async function requireNoLink(path: string): Promise<void> {
  if (!existsSync(path)) return requireNoLink(dirname(path));
  if ((await realpath(path)) === path) return;
  throw new PaddockError("invalid_path", `${path} is, or lies behind, a symbolic link. Name a real folder.`);
}

/** Points HEAD and the index at a commit, and leaves the files as they are. */
export async function moveHead(git: Git, commit: string): Promise<void> {
  await git.withoutHooks().run(["read-tree", "--reset", commit]);
  await git.withoutHooks().run(["update-ref", "HEAD", commit]);
}

export async function ensureIdentity(git: Git): Promise<void> {
  for (const [key, value] of Object.entries({ "user.name": "Paddock agent", "user.email": "agent@paddock.invalid" })) {
    if (!(await git.find(["config", key]))) await git.run(["config", key, value]);
  }
}

/** Readies a repository for an agent, and keeps it out of the repository around it. */
export async function prepare(git: Git, base: string | undefined): Promise<void> {
  await ensureIdentity(git);
  await exclude(git, leftoverPatterns(await git.list(["ls-files", "-z", "--", "*node_modules/*", "venv"])));
  // A ref keeps the commit through any rebase and garbage collection.
  if (base) await git.run(["update-ref", `refs/paddock/${base}`, base]);
  const outer = repositoryAround(dirname(git.folder));
  if (outer) await exclude(outer, [`${literalPattern(relative(outer.folder, git.folder))}/`]);
}

/** For the agent's own git. The diff does not read this file. */
export async function exclude(git: Git, patterns: readonly string[]): Promise<void> {
  const file = await git.pathOf("info/exclude");
  await mkdir(dirname(file), { recursive: true });
  const present = (await readFile(file, { encoding: "utf8", flag: "a+" })).split("\n");
  const missing = patterns.filter((pattern) => !present.includes(pattern));
  if (missing.length > 0) await appendFile(file, `\n${missing.join("\n")}\n`);
}

export async function locate(place: ToolRequests["locate"]): Promise<ToolReply<"locate">> {
  const git = repositoryAround(place.path);
  return git ? { path: git.folder, base: await assumedBase(git, place), branch: await git.branch() } : null;
}

/** Where a repository that nobody registered is taken to start. One that the agent made, and did not clone, is all new. */
export async function assumedBase(git: Git, { startedEmpty }: Place): Promise<string | null> {
  if (startedEmpty && !(await git.find(["remote"]))) return null;
  return (await git.commitOf("HEAD")) ?? null;
}

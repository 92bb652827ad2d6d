import { spawn } from "node:child_process";
import { once } from "node:events";
import { buffer, text } from "node:stream/consumers";
import { PaddockError } from "../../protocol/errors.ts";
import { repositoryUrlIfAny } from "../../protocol/repository-url.ts";
import { scratchPath } from "./scratch.ts";

export interface GitOptions {
  readonly env?: Record<string, string>;
  readonly input?: string | Uint8Array;
}

interface GitResult {
  readonly exitCode: number | null;
  readonly stdout: Buffer;
  readonly stderr: string;
}

/** Runs the user's own git, for a command whose exit code is part of its answer. */
export async function tryGit(cwd: string, args: string[], { env, input }: GitOptions = {}): Promise<GitResult> {
  const child = spawn("git", args, { cwd, env: { ...process.env, LC_ALL: "C", ...env } });
  // git may exit without reading its input. Its exit code then says why.
  child.stdin.on("error", () => child.stdin.destroy()).end(input);
  try {
    const [stdout, stderr] = await Promise.all([buffer(child.stdout), text(child.stderr), once(child, "close")]);
    return { exitCode: child.exitCode, stdout, stderr };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
    throw new PaddockError("unsupported", "A local folder needs git, which is not installed.");
  }
}

/** Returns what git printed. A failure's message is what git said. */
export async function gitBytes(cwd: string, args: string[], options?: GitOptions): Promise<Buffer> {
  const { exitCode, stdout, stderr } = await tryGit(cwd, args, options);
  if (exitCode === 0) return stdout;
  throw new PaddockError("git_failed", stderr.trim() || `git ${args.join(" ")} failed.`);
}

export async function git(cwd: string, args: string[], options?: GitOptions): Promise<string> {
  return (await gitBytes(cwd, args, options)).toString().replace(/\n$/, "");
}

/** The contents of the blobs with these ids. */
export async function readBlobs(cwd: string, ids: string[], options?: GitOptions): Promise<Map<string, Buffer>> {
  const input = ids.map((id) => `${id}\n`).join("");
  const output = await gitBytes(cwd, ["cat-file", "--batch=%(objectsize)"], { ...options, input });
  const blobs = new Map<string, Buffer>();
  let at = 0;
  for (const id of ids) {
    const start = output.indexOf("\n", at) + 1;
    const size = Number(output.toString("latin1", at, start));
    if (!Number.isInteger(size)) throw new PaddockError("git_failed", `The repository lacks the object ${id}.`);
    blobs.set(id, output.subarray(start, start + size));
    at = start + size + 1;
  }
  return blobs;
}

/** The current commit. A new repository has none. */
export async function headOf(cwd: string): Promise<string | undefined> {
  return (await tryGit(cwd, ["rev-parse", "--quiet", "--verify", "HEAD"])).stdout.toString().trim() || undefined;
}

/** The repository that a folder's remote `origin` names, if it has one. */
export async function originUrlOf(folder: string): Promise<string | undefined> {
  const { exitCode, stdout } = await tryGit(folder, ["config", "--get", "remote.origin.url"]);
  // A token in it is no part of the repository's name, and must not be sent.
  return exitCode === 0 ? repositoryUrlIfAny(String(stdout).replace(/^(https?:\/\/)[^/]*@/, "$1")) : undefined;
}

export interface PlaceInRepository {
  /** The repository's top folder. */
  readonly top: string;
  /** The path from there, with a slash at its end unless it is empty. */
  readonly prefix: string;
}

/** Where a folder lies in its repository, if it has one. */
export async function placeInRepository(folder: string): Promise<PlaceInRepository | undefined> {
  try {
    const [top, prefix] = await Promise.all([
      git(folder, ["rev-parse", "--show-toplevel"]),
      git(folder, ["rev-parse", "--show-prefix"]),
    ]);
    return { top, prefix };
  } catch (error) {
    if (error instanceof PaddockError && error.message.includes("not a git repository (or any")) return undefined;
    throw error;
  }
}

/** Variables with which git reads the `.gitignore` and `.gitattributes` files of a folder even if it is no repository. */
export async function repositoryEnv(folder: string): Promise<Record<string, string>> {
  if (await placeInRepository(folder)) return {};
  const repository = scratchPath();
  await git(folder, ["init", "--quiet", "--bare", repository]);
  return { GIT_DIR: repository, GIT_WORK_TREE: folder };
}

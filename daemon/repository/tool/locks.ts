import { existsSync } from "node:fs";
import { readdir, readFile, readlink, rm } from "node:fs/promises";
import { resolve } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { limits } from "../../../src/protocol/limits/index.ts";
import { isWithin } from "../../../src/protocol/paths.ts";

const LOCKED = /Unable to create '(.+)\.lock': File exists|could not lock config file (.+): File exists/;
/** These may run for hours, under a pager or an editor, and take no lock. */
const READERS = ["log", "show", "diff", "blame", "grep", "cat-file", "fsmonitor--daemon", "credential-cache--daemon"];
const POLL_MS = 100;

/**
 * If git failed on a lock file, waits for its holder and removes it if there is none. A git that is killed, or a disk
 * that is saved in the middle of a commit, leaves one for good. Returns the lock's path if it is now free.
 */
export async function releaseLock(folder: string, stderr: string): Promise<string | undefined> {
  const [, file, config] = LOCKED.exec(stderr) ?? [];
  if (!file && !config) return undefined;
  const lock = resolve(folder, `${file ?? config}.lock`);
  // A hook's output is in `stderr` too, and may name anything.
  const top = /^(.*?)\/\.git\//s.exec(lock)?.[1];
  if (top === undefined) return undefined;

  for (const deadline = Date.now() + limits.gitLockMs; existsSync(lock); await delay(POLL_MS)) {
    if (!(await isGitAtWork([top, folder]))) await rm(lock, { force: true });
    else if (Date.now() > deadline) return undefined;
  }
  return lock;
}

/** A lock does not say whose it is, and git closes it while a hook runs. So any git in the repository may hold it. */
async function isGitAtWork(folders: readonly string[]): Promise<boolean> {
  for (const pid of (await readdir("/proc")).filter((name) => /^\d+$/.test(name))) {
    // A process may have ended since, or be another user's.
    const [cwd, command] = await Promise.allSettled([readlink(`/proc/${pid}/cwd`), readFile(`/proc/${pid}/cmdline`)]);
    if (cwd.status === "rejected" || command.status === "rejected") continue;
    const [program = "", ...args] = command.value.toString().split("\0");
    const verb = args.find((word, at) => !word.startsWith("-") && !/^-[cC]$/.test(args[at - 1] ?? "")) ?? "";
    const mayLock = /(^|\/)git(-[\w-]+)?$/.test(program) && !READERS.includes(verb);
    if (mayLock && folders.some((folder) => isWithin(cwd.value, folder))) return true;
  }
  return false;
}

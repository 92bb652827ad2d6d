import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { limits } from "../../src/protocol/limits/index.ts";

const POLL_MS = 20;

/** Runs `action` on a process that may just have ended, which is then no error. */
export function unlessGone<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT" || code === "ESRCH") return undefined;
    throw error;
  }
}

/** The fields of `/proc/<pid>/stat` from its state on. The name before them is its own choice, and may hold anything. */
function statOf(pid: number | string): string[] | undefined {
  const stat = unlessGone(() => readFileSync(`/proc/${pid}/stat`, "latin1"));
  return stat ? stat.slice(stat.lastIndexOf(")") + 2).split(" ") : undefined;
}

/** The pid of its session's leader. Undefined once it has ended. */
export function sessionOf(pid: number): number | undefined {
  const [state = "Z", , , session] = statOf(pid) ?? [];
  return state === "Z" ? undefined : Number(session);
}

/** The living processes under `ancestor`, parents first. Under a subreaper that is all that it ever started. */
export function descendantsOf(ancestor: number): number[] {
  const childrenOf = new Map<number, number[]>();
  const dead = new Set<number>();
  for (const entry of readdirSync("/proc")) {
    const fields = /^\d+$/.test(entry) && statOf(entry);
    if (!fields) continue;
    const [state, parent, threads] = [fields[0], Number(fields[1]), fields[17]];
    // A zombie whose other threads run on is not dead.
    if (state === "Z" && threads === "1") dead.add(Number(entry));
    if (!childrenOf.has(parent)) childrenOf.set(parent, []);
    childrenOf.get(parent)?.push(Number(entry));
  }
  const found = new Set(childrenOf.get(ancestor));
  for (const pid of found) for (const child of childrenOf.get(pid) ?? []) found.add(child);
  return [...found].filter((pid) => !dead.has(pid));
}

export function signalAll(pids: Iterable<number>, signal: NodeJS.Signals): void {
  for (const pid of pids) unlessGone(() => process.kill(pid, signal));
}

/** Asks what `find` gives to end, so that a program such as git can remove its lock files. Then kills what is left. */
export async function terminateAll(find: () => number[], graceMs: number = limits.terminationGraceMs): Promise<void> {
  const asked = find();
  signalAll(asked, "SIGTERM");
  // A stopped process would not act on it.
  signalAll(asked, "SIGCONT");
  const deadline = Date.now() + graceMs;
  while (find().length > 0 && Date.now() < deadline) await delay(POLL_MS);
  await killAll(find);
}

/** Kills what `find` gives, until it gives nothing. */
export async function killAll(find: () => number[]): Promise<void> {
  // Stopped first: each one killed would make room for a fork bomb to go on.
  const stopped = new Set<number>();
  for (;;) {
    const living = find();
    if (living.length === 0) return;
    const running = living.filter((pid) => !stopped.has(pid));
    signalAll(running.length > 0 ? running : living, running.length > 0 ? "SIGSTOP" : "SIGKILL");
    for (const pid of running) stopped.add(pid);
    await delay(running.length > 0 ? 0 : 2);
  }
}

import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { HOLD_MARK } from "../../src/protocol/daemon/saved-folders.ts";
import { ifWithinReach, isRunning, type Process } from "./processes.ts";

/** A process stops only once its system call is over, and one that waits for the disk can take long. */
const STOP_WAIT_MS = 2000;

/**
 * Continues the processes that it is told of, last first, when its input ends. That is also when the tool is killed,
 * so nothing is ever left stopped.
 */
const RELEASER = 'touch "$0"; kill -CONT $(tac); rm -f "$0"';

interface Options {
  readonly stateFolder: string;
  processes(): Process[];
}

/**
 * Holds processes still with SIGSTOP. A shell that saw its job stop would go on to its next command. So a process is
 * held with all its family, and parents are stopped before their children and continued after them.
 */
export class Hold {
  readonly #options: Options;
  readonly #held = new Set<number>();
  #releaser: ReturnType<typeof startReleaser> | undefined;

  constructor(options: Options) {
    this.#options = options;
  }

  get isOn(): boolean {
    return this.#held.size > 0;
  }

  /** Stops the families of these processes. One that is stopped already, as by Ctrl-Z, is left as it is. */
  async add(pids: readonly number[] | "all"): Promise<void> {
    const parents = this.#parents();
    const families = pids === "all" ? undefined : new Set(pids.map((pid) => eldestOf(pid, parents)));
    if (families?.size === 0) return;
    this.#releaser ??= startReleaser(join(this.#options.stateFolder, HOLD_MARK));
    const { child } = this.#releaser;

    const deadline = Date.now() + STOP_WAIT_MS;
    for (let isLate = false; ; isLate = Date.now() > deadline) {
      const current = this.#parents();
      const isWanted = (eldest: number): boolean => eldest !== child.pid && (families?.has(eldest) ?? true);
      const running = new Set(
        [...current.keys()].filter(
          (pid) => isWanted(eldestOf(pid, current)) && !(isLate && this.#held.has(pid)) && isRunning(pid),
        ),
      );
      if (running.size === 0) return;
      for (const pid of running) {
        if (running.has(current.get(pid) as number)) continue;
        if (!this.#held.has(pid)) child.stdin.write(`${pid}\n`);
        this.#held.add(pid);
        ifWithinReach(() => process.kill(pid, "SIGSTOP"));
      }
      // Processes that the daemon keeps starting must not keep this going.
      if (Date.now() > deadline + STOP_WAIT_MS) return;
      await delay(1);
    }
  }

  async release(): Promise<void> {
    this.#releaser?.child.stdin.end();
    await this.#releaser?.ended;
    this.#releaser = undefined;
    this.#held.clear();
  }

  #parents(): Map<number, number> {
    return new Map(this.#options.processes().map(({ pid, parent }) => [pid, parent]));
  }
}

function startReleaser(mark: string) {
  // Detached, as a time limit kills the tool's whole group.
  const child = spawn("/bin/sh", ["-c", RELEASER, mark], { stdio: ["pipe", "ignore", "ignore"], detached: true });
  return { child, ended: once(child, "exit") };
}

function eldestOf(pid: number, parents: ReadonlyMap<number, number>): number {
  const parent = parents.get(pid);
  return parent !== undefined && parents.has(parent) ? eldestOf(parent, parents) : pid;
}

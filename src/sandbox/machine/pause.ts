import type { Stored } from "../../objects/stored.ts";
import { USERS } from "../../protocol/daemon/control.ts";
import { asUser } from "./as-user.ts";
import type { Platform } from "./platform.ts";
import type { MachineState } from "./state.ts";

// A container has no freezer of its own, so a pause is made of SIGSTOP and SIGCONT. A shell that saw its job stop would
// go on to its next command. So parents are stopped before their children and continued after them, and none sees a thing.

const UIDS = Object.values(USERS).map(({ uid }) => uid);
const IS_USERS = `$1 ~ /^(${UIDS.join("|")})$/`;
/** Deeper than any honest tree of processes. */
const GENERATIONS = 50;

/** A script that an object's reset left running must end before the next begins. Only root can open this folder. */
const ONE_AT_A_TIME = "exec 9< /root; flock 9";
const signalDaemon = (signal: string): string => `pkill -${signal} -u 0 -f '^node .*/daemon/main[.]cjs' || true`;

const LIST_STOPPED = `ps -eo uid=,pid=,state= | awk '${IS_USERS} && $3 == "T" { print $2 }'`;

/** The running processes whose parent is not one. A process runs for as long as any of its threads does. */
const ELDEST_RUNNING = `ps -eLo uid=,pid=,ppid=,state= | awk '
  ${IS_USERS} && $4 !~ /[TtZX]/ { parent[$2] = $3 }
  END { for (pid in parent) if (!(parent[pid] in parent)) print pid }'`;

/** `kill` fails for a process that has just ended. `kill -1` reaches all of a user's at once, so none escapes by forking. */
const STOP_USERS = `
for _ in $(seq ${GENERATIONS}); do
  eldest=$(${ELDEST_RUNNING})
  [ -n "$eldest" ] || break
  kill -STOP $eldest 2> /dev/null || true
done
${UIDS.map((uid) => `${asUser(uid, "--clear-groups", "-all").join(" ")} /bin/sh -c 'kill -STOP -1 || true'`).join("\n")}`;

const continueUsers = (except: readonly number[]): string => `
children_first=$(ps -eH -o uid=,pid= | tac | awk '${IS_USERS} && !index(" ${except.join(" ")} ", " " $2 " ") { print $2 }')
kill -CONT $children_first 2> /dev/null || true`;

/** Holds a container's processes still. The state records it first, so that an object that was reset can undo it. */
export class Pause {
  readonly #platform: Platform;
  readonly #state: Stored<MachineState>;

  constructor(platform: Platform, state: Stored<MachineState>) {
    this.#platform = platform;
    this.#state = state;
  }

  /** Stops the users' processes until `end`. With the `daemon`, nothing new starts and no time limit runs. */
  async begin({ daemon }: { daemon: boolean }): Promise<void> {
    if (!this.#state.value.pause) {
      const alreadyStopped = (await this.#platform.runScript(LIST_STOPPED)).match(/\d+/g)?.map(Number) ?? [];
      this.#state.update({ pause: { alreadyStopped } });
    }
    await this.#platform.runScript([ONE_AT_A_TIME, daemon ? signalDaemon("STOP") : "", STOP_USERS].join("\n"));
  }

  async end(): Promise<void> {
    const { pause } = this.#state.value;
    if (!pause) return;
    await this.#platform.runScript(
      [ONE_AT_A_TIME, continueUsers(pause.alreadyStopped), signalDaemon("CONT")].join("\n"),
    );
    this.#state.update({ pause: undefined });
  }

  /** Runs `work` while nothing else in the container runs. Inside a longer pause, it leaves that one on. */
  during<T>(work: () => Promise<T>): Promise<T> {
    const isInner = this.#state.value.pause !== undefined;
    return this.#platform.pausedTime.during(async () => {
      try {
        await this.begin({ daemon: true });
        return await work();
      } finally {
        if (!isInner) await this.end();
      }
    });
  }
}

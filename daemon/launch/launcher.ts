import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { USERS } from "../../src/protocol/daemon/control.ts";
import type { Program } from "./program.ts";

/** Built from `image/launch.c`. */
const LAUNCHER = "/opt/paddock/launch";

type Kind = Pick<Program, "user" | "gid" | "terminal">;

/** Forking the daemon is most of a quick command's time, so the usual kind of launcher is started ahead. */
let spare: ChildProcessWithoutNullStreams | undefined;

/** A launcher that waits for its command. Until then it is root's, and out of the agent's reach. */
export function takeLauncher(kind: Kind): ChildProcessWithoutNullStreams {
  if (kind.user !== "agent" || kind.gid || kind.terminal) return start(kind);
  const taken = spare ?? start(kind);
  spare = undefined;
  setImmediate(startSpare, kind);
  return taken;
}

function startSpare(kind: Kind): void {
  if (spare) return;
  const child = start(kind);
  // One that fails is forgotten, and the next launch meets the cause itself.
  const forget = (): void => {
    if (spare === child) spare = undefined;
  };
  spare = child.once("error", forget).once("exit", forget);
}

function start({ user, gid = USERS[user].uid, terminal }: Kind): ChildProcessWithoutNullStreams {
  const mode = terminal ? ["--terminal", String(terminal.rows), String(terminal.cols)] : [];
  return spawn(LAUNCHER, [...mode, String(USERS[user].uid), String(gid)], { env: {}, stdio: Array(5).fill("pipe") });
}

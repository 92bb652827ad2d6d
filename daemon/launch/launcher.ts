import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { USERS } from "../../src/protocol/daemon/control.ts";
import type { Program } from "./program.ts";

/** Built from `image/launch.c`, which describes what it is sent. */
const LAUNCHER = "/opt/paddock/launch";
const SOCKET = "/run/paddock-launcher";

/** The connections to one program's supervisor, in the order of its descriptors. */
type Supervisor = Record<"stdin" | "stdout" | "stderr" | "control" | "commandPipe", Socket>;

let serial = 0;

/** Resolves once programs can be launched. */
export async function startLauncher(): Promise<void> {
  const launcher = spawn(LAUNCHER, [SOCKET], { env: {}, stdio: ["ignore", "pipe", "inherit"] });
  // This ends the daemon too. The sandbox's object then saves the workspace, and starts afresh.
  launcher.once("exit", () => {
    throw new Error("The launcher has ended.");
  });
  await once(launcher.stdout, "data");
}

/** `control` closes when the supervisor has ended, and has the error if it could not be reached. */
export function newSupervisor({ user, gid = USERS[user].uid, terminal }: Program): Supervisor {
  const order = Uint32Array.of(++serial, USERS[user].uid, gid, terminal?.rows ?? 0, terminal?.cols ?? 0);
  const open = (): Socket => {
    // Only a failure to connect matters: a program need not read its input, for one.
    const socket = connect(SOCKET).on("error", (error: NodeJS.ErrnoException) => {
      if (error.syscall !== "connect") return;
      for (const each of Object.values(supervisor)) each.destroy(each === supervisor.control ? error : undefined);
    });
    socket.write(Buffer.from(order.buffer));
    return socket;
  };
  const supervisor = { stdin: open(), stdout: open(), stderr: open(), control: open(), commandPipe: open() };
  supervisor.control.once("close", () => {
    supervisor.stdin.destroy();
    // Output that no one reads would keep its connection open.
    supervisor.stdout.resume();
    supervisor.stderr.resume();
  });
  return supervisor;
}

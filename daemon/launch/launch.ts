import { constants } from "node:os";
import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import { getSystemErrorName } from "node:util";
import { PaddockError } from "../../src/protocol/errors.ts";
import { descendantsOf, killAll, terminateAll } from "./descendants.ts";
import { newSupervisor } from "./launcher.ts";
import type { Program, TerminalSize } from "./program.ts";

export interface Ending {
  /** Null if a signal ended it. */
  readonly exitCode: number | null;
  readonly signal?: string | undefined;
  /** How much it had written by then. Descendants that it left behind may write more. */
  readonly written: { readonly stdout: number; readonly stderr: number };
}

export interface Launched {
  readonly stdin: Writable;
  /** Both must be read, or the program stalls once they are full. */
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** Its pid. Rejects with the reason if it could not start. */
  readonly started: Promise<number>;
  /** When the program itself has ended. Rejects if it never started, or its ending was not seen. */
  readonly ended: Promise<Ending>;
  /** When it and all its descendants have. */
  readonly gone: Promise<void>;
  /** The pids of those of it and its descendants that are still there. */
  living(): number[];
  /** Ends it and every descendant, and resolves once they are dead. */
  kill(): Promise<void>;
  /** As `kill`, but they get SIGTERM and a moment to clean up first. */
  terminate(): Promise<void>;
  /** Only for a program on a terminal. */
  resize(size: TerminalSize): void;
}

type Report =
  | { type: "started"; pid: number; supervisor: number }
  | { type: "refused"; stage: "drop" | "cwd" | "program"; errno: number }
  | { type: "ended"; code: number; signal: number; stdoutBytes: number; stderrBytes: number };

/** The form in which `image/launch.c` reads what to run. */
function encodeCommand({ argv, cwd, env }: Program): string {
  const words = [cwd, ...Object.entries(env).map(([name, value]) => `${name}=${value}`), "--", ...argv];
  if (words.some((word) => word.includes("\0")))
    throw new PaddockError("invalid_argument", "A command may hold no NUL character.");
  return `${words.join("\0")}\0`;
}

let launches = 0;

export function launchCount(): number {
  return launches;
}

/** How the daemon starts all but apt: as a sandbox's user, with no capability. */
export function launch(program: Program): Launched {
  if (!program.ofEnvironment) launches++;
  const command = encodeCommand(program);
  const { stdin, stdout, stderr, control, commandPipe } = newSupervisor(program);
  commandPipe.end(command);
  const started = Promise.withResolvers<number>();
  const ended = Promise.withResolvers<Ending>();
  const fail = (error: Error): void => {
    started.reject(error);
    ended.reject(error);
  };
  // A caller may await only one of the two, and they fail together.
  void Promise.allSettled([started.promise, ended.promise]);

  // Once the supervisor has ended, its pid may be anyone's.
  let supervisor: number | undefined;
  const living = (): number[] => (supervisor === undefined ? [] : descendantsOf(supervisor));
  createInterface({ input: control })
    .on("error", (cause: NodeJS.ErrnoException) => {
      // A resize that comes too late is no fault, and `close` says what there is to say.
      if (cause.syscall === "connect")
        fail(new PaddockError("unavailable", `No process can be started: ${cause.message}.`));
    })
    .on("line", (line) => {
      const report: Report = JSON.parse(line);
      if (report.type === "started") {
        supervisor = report.supervisor;
        started.resolve(report.pid);
      } else if (report.type === "refused") fail(refusal(program, report.stage, report.errno));
      else ended.resolve(ending(report));
    });
  const gone = new Promise<void>((resolve) => {
    control.once("close", () => {
      supervisor = undefined;
      fail(new PaddockError("interrupted", "The process's supervisor died, so its outcome is not known."));
      resolve();
    });
  });

  const endWith = async (end: typeof killAll): Promise<void> => {
    // Until then it may not have forked, and there would be nothing to find.
    await Promise.allSettled([started.promise]);
    await end(living);
  };
  // A `struct winsize`.
  const resize = ({ rows, cols }: TerminalSize): void =>
    void control.write(Buffer.from(Uint16Array.of(rows, cols, 0, 0).buffer));
  return {
    stdin,
    stdout,
    stderr,
    started: started.promise,
    ended: ended.promise,
    gone,
    living,
    kill: () => endWith(killAll),
    terminate: () => endWith(terminateAll),
    resize,
  };
}

function ending({ code, signal, stdoutBytes, stderrBytes }: Extract<Report, { type: "ended" }>): Ending {
  const written = { stdout: stdoutBytes, stderr: stderrBytes };
  if (signal === 0) return { exitCode: code, written };
  const name = Object.entries(constants.signals).find(([, number]) => number === signal)?.[0];
  return { exitCode: null, signal: name ?? `SIG${signal}`, written };
}

function refusal({ argv, cwd }: Program, stage: string, errno: number): PaddockError {
  if (stage === "drop")
    return new PaddockError("unavailable", "No process can be started as the sandbox's user. It may have too many.");
  const reason = getSystemErrorName(-errno);
  const missing = reason === "ENOENT" || reason === "ENOTDIR";
  if (stage === "cwd") {
    return missing
      ? new PaddockError("cwd_not_found", `There is no folder ${cwd} to run in.`)
      : new PaddockError("permission_denied", `The folder ${cwd} cannot be entered (${reason}).`);
  }
  return missing
    ? new PaddockError("program_not_found", `There is no program ${argv[0]}. Give its path, or put its folder in PATH.`)
    : new PaddockError("permission_denied", `The program ${argv[0]} cannot be run (${reason}).`);
}

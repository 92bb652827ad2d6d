import { type Readable, Transform, type Writable } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import { USERS, type User } from "../../src/protocol/daemon/control.ts";
import { WORKSPACE } from "../../src/protocol/fields.ts";
import { MIB } from "../../src/protocol/limits/units.ts";
import { descendantsOf, sessionOf, signalAll, terminateAll } from "../launch/descendants.ts";
import { type Launched, launch } from "../launch/launch.ts";
import type { Program } from "../launch/program.ts";
import { homesOf } from "./home.ts";

/** Built from `image/read-only.c`. */
const READ_ONLY = [
  "/opt/paddock/read-only",
  WORKSPACE,
  ...[USERS.planner.home, homesOf("planner"), "/tmp", "/var/tmp", "/dev"],
];
const LINE_BYTES = 64 * MIB;
const STDERR_CHARS = 1000;
const EXIT_MS = 3000;
const COMMAND_POLL_MS = 200;

export function userFor(mode: "build" | "plan"): User {
  return mode === "plan" ? "planner" : "agent";
}

/** An agent's CLI, which talks in lines on its standard streams, and all that it starts. */
export class CliProcess {
  readonly stdin: Writable;
  readonly stdout: Readable;
  /** Rejects when the CLI has ended, with why. */
  readonly ended: Promise<never>;
  readonly #child: Launched;
  #stderr = "";
  #commandsEnded: Promise<void> | undefined;

  /** A planner can connect to no server in the sandbox but those on `ports`. */
  constructor(program: Program, ports: readonly number[] = []) {
    const confined = [...READ_ONLY, ...ports.map((port) => `:${port}`), "--", ...program.argv];
    const child = launch(program.user === "planner" ? { ...program, argv: confined } : program);
    this.#child = child;
    this.stdin = child.stdin;
    this.stdout = child.stdout.pipe(boundLines(() => void child.kill()));
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.#stderr = (this.#stderr + text).slice(-STDERR_CHARS);
    });
    this.ended = child.ended.then(async ({ exitCode, signal }) => {
      // The end of its stderr may arrive just after the report of its exit.
      await delay(20);
      const how = signal ? `was killed by ${signal}` : `exited with code ${exitCode}`;
      throw new Error(`The agent's process ${how}. ${this.#stderr}`.trim());
    });
    void Promise.allSettled([this.ended]);
  }

  /** When it and all that it started have ended. */
  get gone(): Promise<void> {
    return this.#child.gone;
  }

  /** What it has started and is still running. */
  async descendants(): Promise<number[]> {
    const pid = await this.#child.started;
    return this.#child.living().filter((each) => each !== pid);
  }

  /** When none of the commands that it has run, nor anything that they started, is left. */
  commandsEnded(): Promise<void> {
    this.#commandsEnded ??= this.#awaitCommands().finally(() => {
      this.#commandsEnded = undefined;
    });
    return this.#commandsEnded;
  }

  /** A CLI gives each command a session of its own, and keeps its helpers and MCP servers in its own. */
  async #awaitCommands(): Promise<void> {
    const cli = await this.#child.started;
    const isCommand = (pid: number): boolean => (sessionOf(pid) ?? cli) !== cli;
    for (let left = this.#child.living().find(isCommand); left; left = this.#child.living().find(isCommand)) {
      while (isCommand(left)) await delay(COMMAND_POLL_MS);
    }
  }

  /** Ends what it has started, SIGTERM first, but for `spared` and their descendants. */
  async terminateDescendants(spared: readonly number[] = []): Promise<void> {
    // One that could not start has started nothing.
    const pid = await this.#child.started.catch(() => undefined);
    await terminateAll(() => {
      const living = this.#child.living();
      const kept = new Set([pid, ...spared, ...spared.flatMap(descendantsOf)]);
      return living.filter((each) => !kept.has(each));
    });
  }

  /** Stops the CLI itself, and not what it has started. Resolves with the way to let it go on. */
  async pause(): Promise<() => void> {
    const pid = await this.#child.started.catch(() => undefined);
    const cli = (): number[] => this.#child.living().filter((each) => each === pid);
    signalAll(cli(), "SIGSTOP");
    return () => signalAll(cli(), "SIGCONT");
  }

  /** Lets it exit. A server that it has detached runs on, as it would after a command. */
  async close(): Promise<void> {
    this.stdin.end();
    const timer = setTimeout(() => void this.kill(), EXIT_MS);
    await Promise.allSettled([this.#child.ended]);
    clearTimeout(timer);
  }

  /** Ends it and all that it started. It goes last, and gets no SIGTERM: it would answer by killing its shells. */
  async kill(): Promise<void> {
    await this.terminateDescendants();
    await this.#child.kill();
  }
}

/** The agent can write to its CLI's output, and must not fill the daemon's memory with one endless line. */
function boundLines(onExcess: () => void): Transform {
  let lineBytes = 0;
  return new Transform({
    transform(chunk: Buffer, _encoding, done) {
      if (lineBytes > LINE_BYTES) return done();
      lineBytes = chunk.includes("\n") ? 0 : lineBytes + chunk.length;
      if (lineBytes > LINE_BYTES) onExcess();
      done(null, chunk);
    },
  });
}

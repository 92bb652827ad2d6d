import { resolve } from "node:path";
import type { CommandEnding, ProgramRequest, Stdin, StreamName } from "../../src/protocol/api/commands.ts";
import { PaddockError } from "../../src/protocol/errors.ts";
import { WORKSPACE } from "../../src/protocol/fields.ts";
import { limits } from "../../src/protocol/limits/index.ts";
import type { Environment } from "../environment.ts";
import { type Launched, launch } from "./launch.ts";
import { readOutput } from "./output.ts";
import type { Program, TerminalSize } from "./program.ts";
import { afterRunningFor } from "./running-time.ts";

interface Options extends ProgramRequest, Pick<Program, "ofEnvironment"> {
  readonly timeoutMs?: number | undefined;
  readonly terminal?: TerminalSize;
}

/** A caller's program, run as the agent: the one mechanism under commands, processes and terminals. */
export class Command {
  readonly cwd: string;
  readonly child: Launched;
  /** When it has ended and its own output has been passed on. Rejects as `Launched.ended` does. */
  readonly ended: Promise<CommandEnding>;

  constructor(environment: Environment, options: Options, onOutput: (stream: StreamName, chunk: Buffer) => void) {
    const { command, argv = bash(command), terminal, ofEnvironment } = options;
    this.cwd = resolve(WORKSPACE, options.cwd ?? environment.cwd);
    const env = { ...environment.variables("agent", this.cwd), ...options.env };
    this.child = launch({ argv, cwd: this.cwd, env, user: "agent", terminal, ofEnvironment });
    this.ended = this.#run(options.timeoutMs, onOutput);
  }

  /** Queues input, and resolves with whether the pipe took it. It throws if too much is waiting already. */
  write(bytes: Uint8Array): Promise<boolean> {
    const { stdin } = this.child;
    if (stdin.writableLength + bytes.length > limits.stdinBytes) {
      const message = `More than ${limits.stdinBytes} bytes of input would be waiting. Send it when the program has read the rest.`;
      throw new PaddockError("limit_exceeded", message);
    }
    return new Promise((done) => (stdin.writable ? stdin.write(bytes, (error) => done(!error)) : done(false)));
  }

  /** While its output is held back, the program waits as it would at any full pipe. */
  holdBackOutput(held: boolean): void {
    for (const stream of [this.child.stdout, this.child.stderr]) held ? stream.pause() : stream.resume();
  }

  async #run(timeoutMs: number | undefined, onOutput: Parameters<typeof readOutput>[1]): Promise<CommandEnding> {
    let timeout: Promise<boolean> | undefined;
    const cancel = timeoutMs ? afterRunningFor(timeoutMs, () => (timeout = this.#timeOut())) : undefined;
    try {
      const { exitCode, signal } = await readOutput(this.child, onOutput);
      if (await timeout) return { outcome: "timed_out", exitCode: null };
      return { outcome: signal ? "signalled" : "exited", exitCode, signal };
    } finally {
      cancel?.();
    }
  }

  /** False if the program had ended by itself just as its time ran out. */
  async #timeOut(): Promise<boolean> {
    const pid = await this.child.started.catch(() => undefined);
    const wasRunning = this.child.living().some((each) => each === pid);
    await this.child.terminate();
    return wasRunning;
  }
}

/** By its path, as the caller's PATH need not lead to it. The last word is the name that its errors give. */
function bash(command: string | undefined): string[] {
  return command === undefined ? ["/bin/bash"] : ["/bin/bash", "-c", "--", command, "bash"];
}

export function stdinBytes({ stdin = "", stdinEncoding }: Stdin): Buffer {
  return Buffer.from(stdin, stdinEncoding);
}

import type { ProcessEnding } from "../../src/protocol/api/commands.ts";
import type { SignalRequest, StdinRequest } from "../../src/protocol/api/processes.ts";
import { Changes } from "../../src/protocol/changes.ts";
import { INSTALL_VARIABLE } from "../../src/protocol/daemon/diff-rules.ts";
import { type LogSlice, OutputLog } from "../../src/protocol/daemon/output-log.ts";
import type { OutputQuery, ProcessStart, StartedProcess } from "../../src/protocol/daemon/processes.ts";
import { PaddockError } from "../../src/protocol/errors.ts";
import { limits } from "../../src/protocol/limits/index.ts";
import type { Daemon } from "../feature.ts";
import { Command, stdinBytes } from "../launch/command.ts";
import { signalAll } from "../launch/descendants.ts";

/** A command that runs on with no one waiting for it, and keeps a log. */
export class Process {
  readonly log = new OutputLog(limits.processLogBytes);
  readonly started: Promise<StartedProcess>;
  /** Set once `started` has resolved. */
  identity: StartedProcess | undefined;
  /** Resolves once `ending` is set. */
  readonly ended: Promise<void>;
  ending: ProcessEnding | undefined;
  /** It and all its descendants have ended. */
  gone = false;
  /** It has ended, and some of its descendants have not. */
  leftRunning = false;
  /** Resolves once `gone` is set. */
  readonly whenGone: Promise<void>;
  readonly #command: Command;
  readonly #changes = new Changes();
  readonly #releaseForReader: (() => void) | undefined;

  constructor({ environment, activity }: Pick<Daemon, "environment" | "activity">, request: ProcessStart) {
    const command = new Command(environment, request, (stream, chunk) => {
      this.log.append(stream, chunk);
      if (this.log.congested) command.holdBackOutput(true);
      this.#changes.announce();
    });
    this.#command = command;
    if (request.env?.[INSTALL_VARIABLE]) activity.writers.addInstall(command.cwd, command.ended);
    else activity.writers.add(command.child.gone);
    command.child.stdin[request.openStdin ? "write" : "end"](stdinBytes(request));
    this.started = command.child.started.then((pid) => {
      this.identity = { pid, cwd: command.cwd };
      return this.identity;
    });

    const release = request.keepAwakeMs > 0 ? within(request.keepAwakeMs, activity.hold()) : undefined;
    if (request.paced) {
      this.log.keepFrom = 0;
      const releaseHold = activity.hold();
      this.#releaseForReader = within(request.keepAwakeMs, () => {
        releaseHold();
        this.#keepFrom(Number.POSITIVE_INFINITY);
      });
    }
    this.ended = command.ended
      .catch((): ProcessEnding => ({ outcome: "lost", exitCode: null }))
      .then((ending) => {
        this.ending = ending;
        this.leftRunning = command.child.living().length > 0;
        release?.();
        this.#changes.announce();
      });
    this.whenGone = command.child.gone.then(() => {
      this.gone = true;
      this.leftRunning = false;
      this.#changes.announce();
    });
  }

  async read(query: OutputQuery): Promise<LogSlice> {
    const { after, paced, waitMs = 0 } = query;
    if (paced && after !== undefined) this.#keepFrom(Math.max(after, this.log.keepFrom));
    await this.#changes.until(() => after !== this.log.end || this.ending !== undefined, waitMs);
    return this.log.read(query);
  }

  /** Stops waiting for the reader that set the pace. What that has not read yet is well within the log's bound. */
  unpace(): void {
    this.#releaseForReader?.();
  }

  async write(request: StdinRequest): Promise<void> {
    const bytes = stdinBytes(request);
    const taken = bytes.length === 0 || this.#command.write(bytes);
    if (request.close) this.#command.child.stdin.end();
    if (await taken) return;
    throw new PaddockError("conflict", "The process's stdin is closed. To write to one, start it with openStdin.");
  }

  async signal({ signal, descendants }: Omit<SignalRequest, "id">): Promise<void> {
    if (signal === "SIGKILL" && descendants) return this.kill(0);
    const { pid } = await this.started;
    signalAll(
      this.#command.child.living().filter((each) => descendants || each === pid),
      signal,
    );
  }

  async kill(graceMs: number): Promise<void> {
    if (graceMs > 0) {
      await this.signal({ signal: "SIGTERM", descendants: true });
      await this.#changes.until(() => this.gone, graceMs);
    }
    await this.#command.child.kill();
    this.unpace();
    await Promise.all([this.ended, this.whenGone]);
  }

  #keepFrom(cursor: number): void {
    this.log.keepFrom = cursor;
    this.#command.holdBackOutput(this.log.congested);
  }
}

/** Runs `action` after `ms`, or as soon as the returned function is called. */
function within(ms: number, action: () => void): () => void {
  const timer = setTimeout(action, ms);
  return () => {
    clearTimeout(timer);
    action();
  };
}

import { setTimeout as delay } from "node:timers/promises";
import type { ServiceStart } from "../../src/protocol/daemon/environment.ts";
import { limits } from "../../src/protocol/limits/index.ts";
import { isListening } from "../commands/ports.ts";
import type { Environment } from "../environment.ts";
import { Command } from "../launch/command.ts";
import { terminateAll } from "../launch/descendants.ts";
import { afterRunningFor } from "../launch/running-time.ts";
import { isLoadingData } from "./databases.ts";
import { LogTail } from "./log-tail.ts";
import { describeEnding } from "./script.ts";

const POLL_MS = 20;
/** A service without a port is ready once it has run for this long. */
const SETTLE_MS = 500;

/** One run of a service. It holds nothing awake, and runs for as long as any of its descendants does. */
export class Service {
  readonly settings: ServiceStart;
  readonly log = new LogTail();
  running = true;
  readonly #environment: Environment;
  readonly #command: Command;

  constructor(environment: Environment, settings: ServiceStart) {
    const { command, cwd } = settings;
    this.settings = settings;
    this.#environment = environment;
    this.#command = new Command(environment, { command, cwd, env: {}, ofEnvironment: true }, (_, chunk) =>
      this.log.push(chunk),
    );
    this.#command.child.stdin.end();
    void Promise.allSettled([this.#command.ended, this.#command.child.gone]).then(() => {
      this.running = false;
    });
  }

  /** Waits until it is ready, or returns why it will not be. */
  async whyNotReady(): Promise<string | undefined> {
    const { port, timeoutMs = limits.defaultServiceStartMs } = this.settings;
    let isOverdue = false;
    const cancel = afterRunningFor(port === undefined ? SETTLE_MS : timeoutMs, () => {
      isOverdue = true;
    });
    try {
      for (; this.running; await delay(POLL_MS)) {
        if (port === undefined ? isOverdue : await this.#serves(port)) return undefined;
        if (port !== undefined && isOverdue) return `did not listen on port ${port} within ${timeoutMs} ms`;
      }
    } finally {
      cancel();
    }
    const ending = await this.#command.ended;
    if (port !== undefined) return `${describeEnding(ending)} before it listened on port ${port}`;
    return ending.exitCode === 0 ? undefined : describeEnding(ending);
  }

  /** Whether it must be started again. One that has no port, and has ended well, has done its work. */
  async isDown(): Promise<boolean> {
    const { port } = this.settings;
    if (port !== undefined) return !this.running || !isListening(port);
    return !this.running && (await this.#command.ended).exitCode !== 0;
  }

  async stop(): Promise<void> {
    const { child } = this.#command;
    await terminateAll(child.living, limits.serviceStopMs);
    await child.gone;
  }

  async #serves(port: number): Promise<boolean> {
    return isListening(port) && !(await isLoadingData(this.#environment, this.#command.child.living(), port));
  }
}

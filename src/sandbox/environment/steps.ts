import type { SetUp, StepResult, ToolsInstall } from "../../protocol/daemon/environment.ts";
import { namesOf } from "../../protocol/environment/additions.ts";
import type { Service } from "../../protocol/environment/environment.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { isoTime } from "../../protocol/fields.ts";
import { limits } from "../../protocol/limits/index.ts";
import { shortened } from "../../protocol/plain-text.ts";
import { plainText } from "../../protocol/untrusted-output.ts";
import { type DaemonClient, REPLY_GRACE_MS } from "../machine/daemon-client.ts";
import type { StepLog } from "./step-log.ts";

const STEP = { timeoutMs: limits.environmentStepMs + REPLY_GRACE_MS };
const SERVICE = { timeoutMs: limits.serviceStartMs + REPLY_GRACE_MS };
const STOP = { timeoutMs: limits.environmentServices * limits.serviceStopMs + REPLY_GRACE_MS };
/** How much of a list of names an error repeats. */
const NAMES_CHARS = 1000;

/** The steps of an environment in one container. Each skips what is done, is logged, and throws `setup_failed`. */
export class Steps {
  readonly #daemon: DaemonClient;
  readonly #log: StepLog;

  constructor(daemon: DaemonClient, log: StepLog) {
    this.#daemon = daemon;
    this.#log = log;
  }

  async installPackages(packages: string[]): Promise<void> {
    if (packages.length === 0) return;
    const subject = `The install of Debian packages (${shortened(packages.join(", "), NAMES_CHARS)})`;
    await this.#run("packages", subject, this.#daemon.call("environment/installPackages", { packages }, STEP));
  }

  async installTools(request: ToolsInstall): Promise<void> {
    const names = namesOf({ packages: [], tools: request.tools });
    if (names.length === 0) return;
    const subject = `The install of tools (${shortened(names.join(", "), NAMES_CHARS)})`;
    await this.#run("tools", subject, this.#daemon.call("environment/installTools", request, STEP));
  }

  isSetUp(setUp: SetUp): Promise<boolean> {
    return this.#daemon.call("environment/isSetUp", setUp);
  }

  setUp(setUp: SetUp): Promise<void> {
    return this.#run("setup", "The setup command", this.#daemon.call("environment/setUp", setUp, STEP));
  }

  async startServices(services: Record<string, Service>, cwd: string): Promise<void> {
    for (const [name, service] of Object.entries(services)) {
      const start = this.#daemon.call("environment/startService", { ...service, name, cwd }, SERVICE);
      await this.#run(`service ${name}`, `The service ${name}`, start);
    }
  }

  /** Passes over a service that does not start, as it may need what the set-up command has yet to make. */
  async tryServices(services: Record<string, Service>, cwd: string): Promise<void> {
    for (const [name, service] of Object.entries(services))
      await this.#daemon.call("environment/startService", { ...service, name, cwd }, SERVICE);
  }

  async stopServices(): Promise<void> {
    await this.#daemon.call("environment/stopServices", {}, STOP);
  }

  async #run(name: string, subject: string, step: Promise<StepResult>): Promise<void> {
    const startedAt = Date.now();
    const result = await step;
    if (!result) return;
    const failure = result.failure && `${subject} ${plainText(result.failure)}.`;
    const untrustedOutput = plainText(result.output);
    this.#log.put({ name, at: isoTime(startedAt), durationMs: Date.now() - startedAt, failure, untrustedOutput });
    if (!failure) return;
    const end = untrustedOutput.slice(-limits.installOutputBytes).toWellFormed();
    throw new PaddockError("setup_failed", `${failure}\n${end}`.trim());
  }
}

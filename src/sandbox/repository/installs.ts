import type { Job } from "../../objects/jobs.ts";
import { inBackground } from "../../objects/log.ts";
import type { ProcessRecord } from "../../protocol/api/commands.ts";
import type { ProcessRequest } from "../../protocol/api/processes.ts";
import type { Install } from "../../protocol/api/repository.ts";
import { Changes } from "../../protocol/changes.ts";
import { INSTALL_VARIABLE } from "../../protocol/daemon/diff-rules.ts";
import { SUBFOLDERS_FAILED } from "../../protocol/daemon/install.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { limits } from "../../protocol/limits/index.ts";
import { plainText } from "../../protocol/untrusted-output.ts";
import type { Services } from "../services.ts";
import type { CheckoutEntry, Checkouts, SubfolderFailure } from "./checkouts.ts";
import { GitTool } from "./git-tool.ts";
import { noteSetUp } from "./set-up.ts";

export interface InstallProcesses {
  start(request: ProcessRequest): Promise<ProcessRecord>;
  get(id: string): ProcessRecord;
  tail(id: string, maxBytes: number): Promise<string>;
  onEnded(listener: () => void): void;
}

type Needs = Pick<Services, "machine" | "events" | "jobs" | "onStart"> & {
  readonly processes: InstallProcesses;
  readonly checkouts: Checkouts;
  /** An install may need its packages and tools, which a disk from a backup lacks. */
  readonly environment: { installSoftware(): Promise<void> };
  /** Called when an install has succeeded. Turns go on waiting until it returns. */
  afterInstall(entry: CheckoutEntry): Promise<void>;
};

/** Runs each checkout's install as a process, and starts it again if the container stopped under it. */
export class Installs {
  readonly #needs: Needs;
  readonly #review: Job;
  readonly #starting = new Map<string, Promise<void>>();
  readonly #settling = new Set<string>();
  readonly #changes = new Changes();

  constructor(needs: Needs) {
    this.#needs = needs;
    this.#review = needs.jobs.define("installs", async () => void inBackground("resuming installs", this.#resume()));
    needs.processes.onEnded(() => this.#settleEnded());
    needs.machine.observe({
      changed: () => this.planReview(),
      // A disk that is saved during an install has some of its files.
      beforeSave: async (daemon) => {
        for (const { checkout } of this.#with("running")) await noteSetUp(daemon, needs.checkouts, checkout.path);
      },
    });
    needs.onStart(() => this.planReview());
  }

  /** Sees to it that unfinished installs go on, if the sandbox is running. */
  async planReview(): Promise<void> {
    this.wakeWaiters();
    const unfinished = this.#with("pending").length + this.#with("running").length;
    if (unfinished > 0 && this.#needs.machine.status().state === "running") await this.#review.schedule(Date.now());
  }

  /** Starts a pending install. It resolves once that is running, or has turned out to need no process. */
  start(path: string, tool = new GitTool(this.#needs.machine)): Promise<void> {
    const starting = this.#starting.get(path) ?? this.#start(path, tool).finally(() => this.#starting.delete(path));
    this.#starting.set(path, starting);
    return starting;
  }

  /** Starts the install if it is pending, and waits while it runs. */
  async finish(path: string, signal?: AbortSignal): Promise<void> {
    await this.start(path);
    const isRunning = (): boolean => this.#needs.checkouts.at(path)?.checkout.install?.status === "running";
    signal?.addEventListener("abort", () => this.wakeWaiters());
    await this.#changes.until(() => signal?.aborted || !isRunning());
  }

  wakeWaiters(): void {
    this.#changes.announce();
  }

  record(path: string, install: Install, changes: Partial<CheckoutEntry> = {}): void {
    const { checkouts, events } = this.#needs;
    const entry = checkouts.at(path);
    if (!entry) return;
    checkouts.put({ ...entry, ...changes, checkout: { ...entry.checkout, install } });
    events.emit({ type: "install.changed", path, install });
    this.wakeWaiters();
  }

  async #start(path: string, tool: GitTool): Promise<void> {
    const { checkouts } = this.#needs;
    const entry = checkouts.at(path);
    if (entry?.checkout.install?.status !== "pending") return;
    if (entry.installChoice === false)
      return this.record(path, { status: "none", reason: "its install is turned off" });
    if (entry.attempts >= limits.installAttempts) {
      return this.record(path, {
        status: "failed",
        reason: `the sandbox stopped during each of ${entry.attempts} attempts`,
      });
    }
    checkouts.put({ ...entry, attempts: entry.attempts + 1 });
    try {
      await this.#launch(entry, tool);
    } catch (error) {
      // These say nothing about the install, which stays pending.
      if (!(error instanceof PaddockError) || ["interrupted", "unavailable"].includes(error.code)) throw error;
      const untrustedOutput = plainText(error.message).slice(0, limits.installOutputBytes);
      this.record(path, { status: "failed", reason: "it could not be started", untrustedOutput });
    }
  }

  async #launch({ checkout: { path }, installChoice }: CheckoutEntry, tool: GitTool): Promise<void> {
    const { checkouts, environment, processes } = this.#needs;
    await environment.installSoftware();
    const custom = typeof installChoice === "string" ? installChoice : undefined;
    const plan = await tool.call("planInstall", { ...checkouts.place(path), command: custom });
    if ("nothingBecause" in plan) return this.record(path, { status: "none", reason: plan.nothingBecause });

    const { command, fingerprint, marked, argv } = plan;
    // Both must agree: the agent could forge the marks on the disk, and our record knows nothing of deleted files.
    const finished = checkouts.at(path)?.finished;
    if (marked && finished?.fingerprint === fingerprint) {
      const install = { status: "installed", command, fingerprint, skipped: true, ...finished.gap } as const;
      return this.record(path, install, { attempts: 0 });
    }
    const { id } = await processes.start({
      argv,
      cwd: path,
      env: { [INSTALL_VARIABLE]: "1" },
      name: "Install dependencies",
      openStdin: false,
      timeoutMs: limits.installMs,
    });
    this.record(path, { status: "running", command, fingerprint, process: id }, { finished: undefined });
    // It may have ended already.
    this.#settleEnded();
  }

  async #resume(): Promise<void> {
    this.#settleEnded();
    if (!(await this.#needs.machine.ifRunning())) return;
    await Promise.all(this.#with("pending").map(({ checkout }) => this.start(checkout.path)));
  }

  #settleEnded(): void {
    for (const entry of this.#with("running")) inBackground("recording an install's end", this.#settle(entry));
  }

  async #settle(entry: CheckoutEntry): Promise<void> {
    const { checkouts, processes } = this.#needs;
    const { path, install } = entry.checkout;
    const { process: id = "", fingerprint = "" } = install ?? {};
    const ended = processes.get(id);
    if (ended.state === "running" || this.#settling.has(id)) return;
    const isCurrent = (): boolean => checkouts.at(path)?.checkout.install === install;
    const conclude = (outcome: Install, changes?: Partial<CheckoutEntry>): void => {
      if (isCurrent()) this.record(path, { ...install, ...outcome }, changes);
    };
    this.#settling.add(id);
    try {
      if (ended.outcome === "slept" || ended.outcome === "lost") {
        this.record(path, { status: "pending" });
        return await this.planReview();
      }
      const daemon = await this.#needs.machine.ifRunning();
      if (daemon) await noteSetUp(daemon, checkouts, path);
      let gap: SubfolderFailure;
      if (ended.exitCode !== 0) {
        const untrustedOutput = plainText(await processes.tail(id, limits.installOutputBytes));
        if (ended.exitCode !== SUBFOLDERS_FAILED || typeof entry.installChoice === "string")
          return conclude({ status: "failed", reason: failureOf(ended), untrustedOutput });
        gap = { incomplete: true, reason: "it failed in a subfolder", untrustedOutput };
      }
      if (!isCurrent()) return;
      const done = { ...checkouts.require(path), finished: { fingerprint, since: Date.now(), gap } };
      checkouts.put(done);
      await this.#needs.afterInstall(done);
      conclude({ status: "installed", ...gap }, { attempts: 0 });
    } finally {
      this.#settling.delete(id);
    }
  }

  #with(status: Install["status"]): CheckoutEntry[] {
    return this.#needs.checkouts.entries().filter(({ checkout }) => checkout.install?.status === status);
  }
}

function failureOf({ outcome, exitCode, signal }: ProcessRecord): string {
  if (outcome === "timed_out") return `it took more than ${limits.installMs} ms`;
  return signal ? `it was ended by ${signal}` : `it ended with exit code ${exitCode}`;
}

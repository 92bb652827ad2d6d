import { Mutex } from "async-mutex";
import type { Job } from "../../objects/jobs.ts";
import { inBackground } from "../../objects/log.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { WORKSPACE } from "../../protocol/fields.ts";
import type { Services } from "../services.ts";
import type { EnvironmentRecord, Outcome } from "./record.ts";
import type { StepLog } from "./step-log.ts";
import { Steps } from "./steps.ts";

/** What an environment needs of the checkout that it comes from. */
interface EnvironmentCheckout {
  /** Waits for its dependencies. False if they could not be installed. */
  finishInstall(path: string): Promise<boolean>;
  /** Keeps the files that `work` writes out of its diff. */
  asSetUp(path: string, work: () => Promise<void>): Promise<void>;
}

export type PreparationNeeds = Pick<Services, "machine" | "events" | "jobs" | "onStart"> & {
  readonly checkout: EnvironmentCheckout;
};

export type Result = Pick<Outcome, "status" | "failure">;

/** Brings each container up to its environment: packages, tools, the checkout's install, set-up, then services. */
export class Preparation {
  readonly #needs: PreparationNeeds;
  readonly #record: EnvironmentRecord;
  readonly #log: StepLog;
  readonly #afterWake: Job;
  readonly #lock = new Mutex();

  constructor(needs: PreparationNeeds, record: EnvironmentRecord, log: StepLog) {
    this.#needs = needs;
    this.#record = record;
    this.#log = log;
    this.#afterWake = needs.jobs.define("environment", async () => {
      inBackground("preparing the environment", this.#settleInBackground());
      return undefined;
    });
    needs.machine.observe({
      changed: () => this.#planAfterWake(),
      stopping: async (daemon) => {
        if (record.isBlank) return;
        // If the save fails, the sandbox runs on, and needs its services again.
        record.update({ outcome: undefined });
        await new Steps(daemon, log).stopServices();
      },
    });
    needs.onStart(() => this.#planAfterWake());
  }

  /** How it stands for the running container and the present settings. */
  current(): Result {
    if (this.#record.isBlank) return { status: "ready" };
    const { outcome } = this.#record.value;
    const holds =
      outcome && outcome.bootId === this.#needs.machine.bootId() && outcome.inputs === this.#record.inputs();
    return holds ? { status: outcome.status, failure: outcome.failure } : { status: "pending" };
  }

  /** Waits until this container has had one attempt, whatever came of it. */
  async settle(): Promise<Result> {
    const isOver = (): boolean => ["ready", "failed"].includes(this.current().status);
    if (!isOver()) await this.#lock.runExclusive(async () => isOver() || this.#attempt());
    return this.current();
  }

  /** Makes another attempt, which does only what is missing. */
  async renew(): Promise<Result> {
    if (!this.#record.isBlank) await this.#lock.runExclusive(() => this.#attempt());
    return this.current();
  }

  async installSoftware(steps: Steps): Promise<void> {
    const { problem } = this.#record;
    if (problem) throw new PaddockError("setup_failed", problem);
    await steps.installPackages(this.#record.packages());
    await steps.installTools(this.#record.tools());
  }

  /** Whether to prepare it without being asked. One that has never been ready may still lack its files, so it waits for its first use. */
  #isDueAfterWake(): boolean {
    const isRunning = this.#needs.machine.status().state === "running";
    const isOpen = ["pending", "preparing"].includes(this.current().status);
    return isRunning && isOpen && this.#record.value.provenInputs === this.#record.inputs();
  }

  /** It must not wake a sandbox that is on its way to sleep. */
  async #settleInBackground(): Promise<void> {
    if ((await this.#needs.machine.ifRunning()) && this.#isDueAfterWake()) await this.settle();
  }

  async #planAfterWake(): Promise<void> {
    if (this.#isDueAfterWake()) await this.#afterWake.schedule(Date.now());
  }

  async #attempt(): Promise<void> {
    const { machine } = this.#needs;
    const inputs = this.#record.inputs();
    const hasWorkedBefore = this.#record.value.provenInputs === inputs;
    await machine.use(async (daemon) => {
      const bootId = machine.bootId();
      const previous = this.#record.value.outcome;
      const steps = new Steps(daemon, this.#log);
      const wasReady = this.current().status === "ready";
      if (!wasReady) this.#note({ bootId, inputs, status: "preparing" });
      try {
        // A rollback brings its variables only once the container has started.
        if (!wasReady) await machine.reconfigure();
        if (previous && previous.inputs !== inputs) await steps.stopServices();
        const status = await this.#run(steps, hasWorkedBefore);
        if (status === "ready") this.#record.update({ provenInputs: inputs });
        this.#note({ bootId, inputs, status });
      } catch (error) {
        const isFailure = error instanceof PaddockError && ["setup_failed", "cwd_not_found"].includes(error.code);
        this.#note({
          bootId,
          inputs,
          ...(isFailure ? { status: "failed", failure: error.message } : { status: "pending" }),
        });
        if (!isFailure) throw error;
      }
    });
  }

  async #run(steps: Steps, hasWorkedBefore: boolean): Promise<"ready" | "pending"> {
    const { checkout } = this.#needs;
    const { path: cwd = WORKSPACE, commit } = this.#record.value.source ?? {};
    const { setup: command, services } = this.#record.resolved();
    await this.installSoftware(steps);
    if (command === undefined && Object.keys(services).length === 0) return "ready";
    if (!(await checkout.finishInstall(cwd)) && !hasWorkedBefore) return "pending";

    if (command !== undefined && !(await steps.isSetUp({ command, cwd, commit }))) {
      await checkout.asSetUp(cwd, async () => {
        await steps.tryServices(services, cwd);
        await steps.setUp({ command, cwd, commit }).finally(() => steps.stopServices());
      });
    }
    await steps.startServices(services, cwd);
    return "ready";
  }

  #note(outcome: Outcome): void {
    const { status, failure } = outcome;
    const before = this.current();
    this.#record.update({ outcome });
    if (status !== before.status || failure !== before.failure)
      this.#needs.events.emit({ type: "environment.changed", status, failure });
  }
}

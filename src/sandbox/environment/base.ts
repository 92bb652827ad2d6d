import { logError, logInfo } from "../../objects/log.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { isWithin } from "../../protocol/paths.ts";
import type { WarmStart } from "../../registry/warm-starts.ts";
import type { Services } from "../services.ts";
import { warmStartKey } from "../warm-start-key.ts";
import type { Preparation } from "./preparation.ts";
import { type EnvironmentRecord, NO_ADDITIONS } from "./record.ts";
import { type FoundEnvironment, sourceOf, withoutOptionalTools } from "./source.ts";
import type { StepLog } from "./step-log.ts";
import { Steps } from "./steps.ts";

type Needs = Pick<Services, "machine" | "record" | "registry"> & {
  readonly environment: EnvironmentRecord;
  readonly log: StepLog;
  readonly preparation: Preparation;
};

type Contents = NonNullable<WarmStart["environment"]>;

/** Builds an environment for the first time, and says when an earlier sandbox's disk will do in its place. */
export class Base {
  readonly #needs: Needs;

  constructor(needs: Needs) {
    this.#needs = needs;
  }

  /** The first checkout gives the environment, unless a later one holds the sandbox's working directory. */
  comesFrom(path: string): boolean {
    const { source } = this.#needs.environment.value;
    return !source || source.path === path || isWithin(this.#needs.record.value.settings.cwd, path);
  }

  /** A checkout that was cloned as untrusted stays untrusted when it is registered again. */
  trusts(path: string): boolean {
    const { source } = this.#needs.environment.value;
    return source?.path !== path || source.trusted !== false;
  }

  /** Takes what a checkout asks for, and installs its packages and tools, which its own install may need. */
  async adopt(found: FoundEnvironment, clone?: { warm: WarmStart | undefined }): Promise<void> {
    const { environment, log, machine, record } = this.#needs;
    // If the caller chose the rules and left out `conda`, tools that only a version file asks for are not installed.
    const { rules, keepDefaults } = record.value.settings.egress;
    const detected = !rules || keepDefaults || rules.includes("conda") ? found.detected : undefined;
    // A clone that is registered again has been set up already.
    const commit =
      found.commit ?? (environment.value.source?.path === found.path ? environment.value.source.commit : undefined);
    environment.update({ source: sourceOf({ ...found, commit, detected }), provenInputs: undefined });
    if (clone) {
      log.clear();
      environment.update({ added: clone.warm?.environment?.added ?? NO_ADDITIONS, outcome: undefined });
    }
    if (clone?.warm && clone.warm.environment?.inputs !== environment.inputs())
      throw new PaddockError("conflict", "The warm start has another environment.");
    if (environment.isConfigured) await machine.reconfigure();
    await this.#installAvailableSoftware();
  }

  /** Goes without the optional tools if those fail to install. Any other failure is thrown only if the environment is
   * configured. Otherwise `build` records it later. */
  async #installAvailableSoftware(): Promise<void> {
    const { environment, log, record } = this.#needs;
    try {
      await this.installSoftware();
    } catch (error) {
      if (!(error instanceof PaddockError) || error.code !== "setup_failed") throw error;
      const { source } = environment.value;
      const failure = log.list().find(({ name }) => name === "tools")?.failure;
      const isOfTools = failure !== undefined && error.message.startsWith(failure);
      const reduced =
        source && isOfTools && withoutOptionalTools(source, record.value.settings.environment, error.message);
      if (reduced) {
        environment.update({ source: reduced });
        await this.#installAvailableSoftware();
      } else if (environment.isConfigured) throw error;
    }
  }

  async installSoftware(): Promise<void> {
    const { environment, machine, preparation, log } = this.#needs;
    if (!environment.isBlank) await machine.use((daemon) => preparation.installSoftware(new Steps(daemon, log)));
  }

  /** Whether anything comes after the checkout's install. */
  waitsForInstall(): boolean {
    const { setup, services } = this.#needs.environment.resolved();
    return setup !== undefined || Object.keys(services).length > 0;
  }

  /** Returns whether it is ready. A failure is thrown only if the environment is configured, and not just detected. */
  async build(): Promise<boolean> {
    const { status, failure } = await this.#needs.preparation.renew();
    if (failure && this.#needs.environment.isConfigured) throw new PaddockError("setup_failed", failure);
    return status === "ready";
  }

  /** Whether this sandbox has had to install or set up anything itself. */
  hasChanged(): boolean {
    return this.#needs.log.list().some(({ name }) => ["packages", "tools", "setup"].includes(name));
  }

  contents(): Contents {
    const { environment } = this.#needs;
    return { inputs: environment.inputs(), added: environment.value.added };
  }

  /** Stops the services while `work` runs, so that a disk is saved with its databases shut down. */
  async withoutServices<T>(work: () => Promise<T>): Promise<T> {
    const { environment, machine, log } = this.#needs;
    if (Object.keys(environment.resolved().services).length === 0) return work();
    await machine.use((daemon) => new Steps(daemon, log).stopServices());
    const result = await work();
    await this.build();
    return result;
  }

  /** Gives its environment to a sandbox that has never run and has no repository, from a warm start if there is one. */
  async provision(): Promise<void> {
    const { environment, machine, record, registry, log } = this.#needs;
    if (!environment.isConfigured) return;
    const key = await warmStartKey(record.value.settings, []);
    const warm = await registry.warmStarts.lend(key, "", record.value.id);
    if (warm) {
      machine.inherit(warm.save);
      environment.update({ added: warm.environment?.added ?? NO_ADDITIONS });
    }
    await this.build().catch(async (error: unknown) => {
      if (!warm || !(error instanceof PaddockError) || error.code === "limit_exceeded") throw error;
      logInfo("a warm start was passed over", { sandbox: record.value.id, code: error.code });
      await machine.startOver();
      log.clear();
      await this.build();
    });
    if (this.hasChanged()) await this.withoutServices(() => this.#keepWarmStart(key));
  }

  async #keepWarmStart(key: string): Promise<void> {
    const { machine, registry, record } = this.#needs;
    const name = { key, ref: "", shared: true, base: null, readable: [] };
    try {
      const daemon = await machine.ifRunning();
      await machine.saveWhole(async (save) => {
        // A caller's command may have left private data on the disk.
        if ((await daemon?.call("repository/launches")) !== 0) return;
        await registry.warmStarts.keep({ ...name, save, environment: this.contents() });
      });
    } catch (error) {
      // It is only a cache, and this sandbox's environment is good.
      logError("leaving a warm start failed", error, { sandbox: record.value.id });
    }
  }
}

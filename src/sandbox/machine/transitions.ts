import { logError, logInfo } from "../../objects/log.ts";
import type { Stored } from "../../objects/stored.ts";
import type { Rollback, SandboxState } from "../../protocol/api/sandboxes.ts";
import { messageOf, PaddockError } from "../../protocol/errors.ts";
import { isoTime } from "../../protocol/fields.ts";
import { limits } from "../../protocol/limits/index.ts";
import type { Save } from "../../protocol/save.ts";
import type { BaseServices } from "../base-services.ts";
import { bootWith } from "./boot.ts";
import { Disk } from "./disk.ts";
import { Saver, type SaverOptions } from "./saver.ts";
import type { Boot, MachineState } from "./state.ts";

/** Why whatever ran in a container has ended. */
export type StopReason = "slept" | "lost" | "rolled_back" | "deleted";

const LIVE_BACKUP =
  "it was restored from a backup taken while it worked, which may lack files that were being changed just then";

export interface StartOptions {
  readonly backupOnly?: boolean;
  /** Given when the save is not the sandbox's latest. */
  readonly rollback?: { readonly cause: string; onRolledBack(): void };
}

interface Options extends Omit<SaverOptions, "disk" | "onResumed">, Pick<BaseServices, "env"> {
  /** Makes a new container ready for work. */
  prepare(boot: Boot): Promise<void>;
  /** Called in the same tick as the write that records the stop. */
  onStopped(reason: StopReason): void;
}

/**
 * The steps of a container's life. The caller runs one at a time. Each keeps one rule: a boot is
 * forgotten only together with the save that holds its disk, or with the report that it is gone.
 */
export class Transitions {
  readonly saver: Saver;
  readonly #options: Options;
  readonly #state: Stored<MachineState>;
  readonly #disk: Disk;

  constructor(options: Options) {
    this.#options = options;
    this.#state = options.state;
    this.#disk = new Disk(options.platform, options.env.BACKUPS);
    this.saver = new Saver({ ...options, disk: this.#disk, onResumed: () => this.#enter("running") });
  }

  /** Starts a container that holds `save`, which becomes the sandbox's save only once that has worked. */
  async start(save: Save | undefined, { backupOnly = false, rollback }: StartOptions): Promise<Boot> {
    const { registry, record, events, platform, prepare } = this.#options;
    await registry.sandboxes.admit(record.value.id);
    this.#enter("starting", { failure: undefined });
    try {
      const onRetry = (reason: string): void => void events.emit({ type: "sandbox.start_retried", reason });
      const onRestoreFailed = (): void => this.#state.update({ mustResendAll: true });
      const options = {
        platform,
        prepare,
        onRetry,
        onRestoreFailed,
        backupOnly,
        disk: this.#disk,
        settings: record.value.settings,
      };
      const { boot, source, reason } = await bootWith(save, options);
      // There is no `await` from here on, so all of this is stored in one write, or none of it.
      if (save && source !== "image")
        events.emit({ type: "sandbox.restored", source, savedAt: isoTime(save.at), reason });
      rollback?.onRolledBack();
      this.#enter("running", { boot, save });
      if (save?.live && source === "backup") this.#reportRollback(save.at, LIVE_BACKUP);
      if (save && rollback) this.#reportRollback(save.at, rollback.cause);
      return boot;
    } catch (cause) {
      platform.deletion.throwIfAborted();
      const failure = `The sandbox did not start: ${messageOf(cause).replace(/\.$/, "")}.`;
      this.#enter("failed", { failure });
      await this.endContainer();
      throw new PaddockError("unavailable", `${failure} Its records and saves are kept, and a wake tries again.`, {
        cause,
      });
    } finally {
      await this.#options.onChanged();
    }
  }

  /** Saves the container and stops it. If the save fails, it runs on. */
  async sleep(boot: Boot, reason: StopReason): Promise<void> {
    this.#enter("saving");
    await this.#options.onChanged();
    await this.saver.saveWhole(boot, { ending: true });
    await this.stop(reason);
  }

  /** Gives up a container's disk, and says what moment the workspace goes back to. */
  lose(cause: string, reason: StopReason = "lost"): Promise<void> {
    this.#reportRollback(this.#state.value.save?.at ?? this.#options.record.value.createdAt, cause);
    return this.stop(reason);
  }

  async stop(reason: StopReason): Promise<void> {
    const noSaveUnderWay = { saving: false, pause: undefined, saveWantedAt: undefined, saveFailure: undefined };
    this.#enter("sleeping", { boot: undefined, ...noSaveUnderWay });
    this.#options.onStopped(reason);
    await this.endContainer();
    await this.saver.tidy();
  }

  /** One that will not stop holds nothing that we need. The upkeep job tries again, and so does the next start. */
  async endContainer(): Promise<void> {
    await this.#options.platform.destroy().catch(this.#log("stopping the container failed"));
  }

  /** Takes over a container from before the object's reset, whichever step that cut short. */
  async adopt(): Promise<void> {
    const { platform } = this.#options;
    await platform.within(limits.firstStartTryMs, (signal) => platform.connect(signal));
    const { saving, state } = this.#state.value;
    if (!saving && state !== "saving") return this.#options.onChanged();
    await this.saver.resume();
    await this.saver.tidy();
  }

  /** Cleans up after a start or a stop that a reset cut short. That container held no unsaved work. */
  async abandon(): Promise<void> {
    await this.endContainer();
    if (this.#state.value.state === "starting") this.#enter("sleeping");
    await this.#options.onChanged();
  }

  report(lastRollback: Rollback): void {
    this.#state.update({ lastRollback });
    this.#options.events.emit({ type: "sandbox.rolled_back", to: lastRollback.to, cause: lastRollback.cause });
  }

  #reportRollback(to: number, cause: string): void {
    this.report({ at: isoTime(Date.now()), to: isoTime(to), cause });
  }

  #enter(state: SandboxState, changes: Partial<MachineState> = {}): void {
    const changed = state !== this.#state.value.state;
    this.#state.update({ state, ...changes });
    if (!changed) return;
    this.#options.events.emit({ type: "sandbox.state", state, failure: changes.failure });
    logInfo("sandbox state", { sandbox: this.#options.record.value.id, state, failure: changes.failure });
  }

  #log(message: string): (error: unknown) => void {
    return (error) => logError(message, error, { sandbox: this.#options.record.value.id });
  }
}

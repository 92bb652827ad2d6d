import { SandboxFileError } from "@cloudflare/sandbox";
import { logError, logInfo } from "../../objects/log.ts";
import type { Stored } from "../../objects/stored.ts";
import type { Rollback, SandboxState } from "../../protocol/api/sandboxes.ts";
import { messageOf, PaddockError } from "../../protocol/errors.ts";
import { isoTime } from "../../protocol/fields.ts";
import { randomId } from "../../protocol/ids.ts";
import { limits } from "../../protocol/limits/index.ts";
import type { Save } from "../../protocol/save.ts";
import type { BaseServices } from "../base-services.ts";
import { bootWith } from "./boot.ts";
import { Disk } from "./disk.ts";
import { Pause } from "./pause.ts";
import type { Platform } from "./platform.ts";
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

interface Options extends Pick<BaseServices, "env" | "record" | "events" | "registry"> {
  readonly platform: Platform;
  readonly state: Stored<MachineState>;
  /** Makes a new container ready for work. */
  prepare(boot: Boot): Promise<void>;
  beforeSave(boot: Boot, saveId: string): Promise<void>;
  /** Called in the same tick as the write that records the stop. */
  onStopped(reason: StopReason): void;
  onChanged(): Promise<void>;
}

/**
 * The steps of a container's life. The caller runs one at a time. Each keeps one rule: a boot is
 * forgotten only together with the save that holds its disk, or with the report that it is gone.
 */
export class Transitions {
  readonly #options: Options;
  readonly #state: Stored<MachineState>;
  readonly #pause: Pause;
  readonly #disk: Disk;
  /** A save that a rollback is about to start from. */
  #borrowed: Save | undefined;

  constructor(options: Options) {
    const { platform, state, env } = options;
    this.#options = options;
    this.#state = state;
    this.#pause = new Pause(platform, state);
    this.#disk = new Disk({
      platform,
      bucket: env.BACKUPS,
      pause: this.#pause,
      onUpload: (upload) => state.update({ upload }),
    });
  }

  /** Starts a container that holds `save`, which becomes the sandbox's save only once that has worked. */
  async start(save: Save | undefined, { backupOnly = false, rollback }: StartOptions): Promise<Boot> {
    const { registry, record, events, platform, prepare } = this.#options;
    await registry.sandboxes.admit(record.value.id);
    this.#enter("starting", { failure: undefined });
    try {
      const onRetry = (reason: string): void => void events.emit({ type: "sandbox.start_retried", reason });
      const options = { platform, prepare, onRetry, backupOnly, disk: this.#disk, settings: record.value.settings };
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

  /** Saves a container that goes on running. An `exact` save is of one instant, however long a pause that takes. */
  async save(boot: Boot, { exact, needsSnapshot }: { exact: boolean; needsSnapshot?: boolean }): Promise<Save> {
    const write = <T>(copyDisk: (id: string) => Promise<T>): Promise<T> =>
      this.#write((id) => this.#options.beforeSave(boot, id).then(() => copyDisk(id)));
    const tryUnpaused = (id: string): Promise<Save | undefined> =>
      exact ? this.#disk.save(id, boot).catch(unlessFolderWent) : this.#disk.save(id, boot);
    // Without the disk tool, nothing would notice files that changed during the save.
    const unpaused = boot.hasDiskTool && (await write(tryUnpaused));
    // A save with patches wakes from its backup.
    const save =
      unpaused && !(exact && unpaused.live) && !(needsSnapshot && unpaused.snapshot && unpaused.patches?.length)
        ? unpaused
        : await write((id) => this.#pause.during(() => this.#disk.save(id, boot)));
    this.#keep(save);
    await this.tidy();
    return save;
  }

  /** Saves the container and stops it. If the save fails, it runs on. */
  async sleep(boot: Boot, reason: StopReason): Promise<void> {
    this.#enter("saving");
    await this.#options.onChanged();
    const save = await this.#write(async (id) => {
      await this.#pause.begin({ daemon: false });
      await this.#options.beforeSave(boot, id);
      return this.#pause.during(() => this.#disk.save(id, boot));
    });
    this.#keep(save);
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
    await this.tidy();
  }

  /** One that will not stop holds nothing that we need. The upkeep job tries again, and so does the next start. */
  async endContainer(): Promise<void> {
    await this.#options.platform.destroy().catch(this.#log("stopping the container failed"));
  }

  /** Takes over a container from before the object's reset, whichever step that cut short. */
  async adopt(): Promise<void> {
    const { platform } = this.#options;
    await platform.within(limits.firstStartTryMs, (signal) => platform.connect(signal));
    if (!this.#state.value.saving) return this.#options.onChanged();
    await this.#resume();
    await this.tidy();
  }

  /** Cleans up after a start or a stop that a reset cut short. That container held no unsaved work. */
  async abandon(): Promise<void> {
    await this.endContainer();
    if (this.#state.value.state === "starting") this.#enter("sleeping");
    await this.#options.onChanged();
  }

  /** Keeps `save` from being freed during `work`, though it is not yet the sandbox's own. */
  async holding(save: Save, work: () => Promise<void>): Promise<void> {
    this.#borrowed = save;
    try {
      await work();
    } finally {
      this.#borrowed = undefined;
      await this.tidy();
    }
  }

  /** Publishes the state, and frees the saves and the upload that the sandbox has moved on from. */
  async tidy(): Promise<void> {
    const { registry, record, env } = this.#options;
    await this.#options.onChanged();
    const { upload, save } = this.#state.value;
    // Neither failure concerns the caller. R2 expires an old upload itself, and the next release frees what this one left.
    if (upload) {
      await env.BACKUPS.resumeMultipartUpload(upload.key, upload.uploadId)
        .abort()
        .catch(this.#log("ending an upload failed"));
      this.#state.update({ upload: undefined });
    }
    const kept = [save, this.#borrowed].flatMap((each) => each?.id ?? []);
    await registry.saves.release(record.value.id, ...kept).catch(this.#log("freeing old saves failed"));
  }

  report(lastRollback: Rollback): void {
    this.#state.update({ lastRollback });
    this.#options.events.emit({ type: "sandbox.rolled_back", to: lastRollback.to, cause: lastRollback.cause });
  }

  async #write<T>(copyDisk: (saveId: string) => Promise<T>): Promise<T> {
    const { registry, record, events, platform } = this.#options;
    const id = randomId();
    this.#state.update({ saving: true, saveWantedAt: undefined });
    try {
      await registry.saves.hold(record.value.id, id);
      return await copyDisk(id);
    } catch (cause) {
      platform.deletion.throwIfAborted();
      const message = messageOf(cause).slice(0, 1000);
      const attempts = (this.#state.value.saveFailure?.attempts ?? 0) + 1;
      this.#state.update({ saveFailure: { at: isoTime(Date.now()), message, attempts } });
      events.emit({ type: "sandbox.save_failed", message });
      logError("save failed", cause, { sandbox: record.value.id, attempts });
      await this.#resume().catch(this.#log("resuming after a save failed"));
      await this.tidy();
      const advice = "The last good save and the running container are kept, and it will be tried again.";
      throw new PaddockError("unavailable", `The workspace could not be saved: ${message}. ${advice}`, { cause });
    }
  }

  /** After a save that failed or was cut off. `saving` stays set if this fails too, so that it is tried again. */
  async #resume(): Promise<void> {
    this.#enter("running", { saveWantedAt: Date.now() });
    await this.#disk.endHelpers();
    await this.#pause.end();
    this.#state.update({ saving: false });
  }

  #reportRollback(to: number, cause: string): void {
    this.report({ at: isoTime(Date.now()), to: isoTime(to), cause });
  }

  #keep(save: Save): void {
    this.#state.update({ save, saving: false, saveFailure: undefined, upload: undefined });
    this.#options.events.emit({ type: "sandbox.saved", savedAt: isoTime(save.at) });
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

/** The backup helper gives up on a folder that is removed under it. That cannot happen to a paused sandbox. */
function unlessFolderWent(error: unknown): undefined {
  if (SandboxFileError.is(error) && ["ENOENT", "ENOTDIR"].includes(error.code)) return undefined;
  throw error;
}

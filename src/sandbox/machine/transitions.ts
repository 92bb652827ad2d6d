import { logError, logInfo } from "../../objects/log.ts";
import type { Stored } from "../../objects/stored.ts";
import type { SandboxState } from "../../protocol/api/sandboxes.ts";
import { messageOf, PaddockError } from "../../protocol/errors.ts";
import { isoTime } from "../../protocol/fields.ts";
import { randomId } from "../../protocol/ids.ts";
import type { Save } from "../../protocol/save.ts";
import type { BaseServices } from "../base-services.ts";
import { type Boot, Booter } from "./boot.ts";
import { Disk } from "./disk.ts";
import type { Platform } from "./platform.ts";
import type { MachineState } from "./state.ts";

/** Why whatever ran in a container has ended. */
export type StopReason = "slept" | "lost" | "rolled_back" | "deleted";

const LIVE_BACKUP =
  "it was restored from a backup taken while it worked, which may lack files that were being changed just then";

export interface StartOptions {
  /** A reason to go straight to the backup. */
  readonly skipSnapshot?: string;
  /** Given when the save is not the sandbox's latest, so that the caller is told. */
  readonly rollbackCause?: string;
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
  readonly #disk: Disk;
  readonly #booter: Booter;

  constructor(options: Options) {
    this.#options = options;
    this.#state = options.state;
    this.#disk = new Disk(options.platform, options.env.BACKUPS);
    this.#booter = new Booter(options.platform, this.#disk);
  }

  /** Starts a container that holds `save`, which becomes the sandbox's save only once that has worked. */
  async start(save: Save | undefined, { skipSnapshot, rollbackCause }: StartOptions): Promise<Boot> {
    const { registry, record, events, platform } = this.#options;
    await registry.sandboxes.admit(record.value.id);
    this.#enter("starting", { failure: undefined });
    try {
      const { boot, source, reason } = await this.#booter.boot(save, record.value.settings, skipSnapshot);
      await this.#options.prepare(boot);
      if (save && source !== "image")
        events.emit({ type: "sandbox.restored", source, savedAt: isoTime(save.at), reason });
      this.#enter("running", { boot, save });
      if (save?.live && source === "backup") this.#reportRollback(save.at, LIVE_BACKUP);
      if (save && rollbackCause) this.#reportRollback(save.at, rollbackCause);
      return boot;
    } catch (cause) {
      const failure = `The sandbox did not start: ${messageOf(cause).replace(/\.$/, "")}.`;
      this.#enter("failed", { failure });
      await platform.destroy();
      throw new PaddockError("unavailable", `${failure} Its records and saves are kept, and a wake tries again.`, {
        cause,
      });
    } finally {
      await this.#options.onChanged();
    }
  }

  /** Saves a container that goes on running, or with `pause` goes on afterwards. */
  async save(boot: Boot, { pause }: { pause: boolean }): Promise<Save> {
    const save = await this.#write(boot, { freeze: pause });
    if (pause) await this.#disk.thaw();
    this.#keep(save);
    await this.tidy();
    return save;
  }

  /** Saves the container and stops it. If the save fails, it runs on. */
  async sleep(boot: Boot, reason: StopReason): Promise<void> {
    this.#enter("saving");
    await this.#options.onChanged();
    this.#keep(await this.#write(boot, { freeze: true }));
    await this.stop(reason);
  }

  /** Gives up a container's disk, and says what moment the workspace goes back to. */
  lose(cause: string, reason: StopReason = "lost"): Promise<void> {
    this.#reportRollback(this.#state.value.save?.at ?? this.#options.record.value.createdAt, cause);
    return this.stop(reason);
  }

  async stop(reason: StopReason): Promise<void> {
    this.#enter("sleeping", { boot: undefined, saving: false, saveWantedAt: undefined, saveFailure: undefined });
    this.#options.onStopped(reason);
    await this.#options.platform.destroy();
    await this.tidy();
  }

  /** Takes over a container from before the object's reset, whichever step that cut short. */
  async adopt(): Promise<void> {
    await this.#options.platform.connect();
    if (this.#state.value.saving) await this.#resume();
    await this.#options.onChanged();
  }

  /** Clears up after a start or a stop that a reset cut short. That container held no unsaved work. */
  async abandon(): Promise<void> {
    await this.#options.platform.destroy();
    if (this.#state.value.state === "starting") this.#enter("sleeping");
    await this.#options.onChanged();
  }

  /** Publishes the state and frees the saves that the sandbox has moved on from. */
  async tidy(): Promise<void> {
    const { registry, record } = this.#options;
    await this.#options.onChanged();
    // What is not freed now is freed by the next release, so this is no reason to fail the caller.
    await registry.saves
      .release(record.value.id, this.#state.value.save?.id)
      .catch((error: unknown) => logError("freeing old saves failed", error, { sandbox: record.value.id }));
  }

  async #write(boot: Boot, { freeze }: { freeze: boolean }): Promise<Save> {
    const { registry, record, events } = this.#options;
    const id = randomId();
    this.#state.update({ saving: true, saveWantedAt: undefined });
    try {
      await registry.saves.hold(record.value.id, id);
      if (freeze) await this.#disk.freeze();
      await this.#options.beforeSave(boot, id);
      return { ...(await this.#disk.save(id, boot)), ...(!freeze && { live: true }) };
    } catch (cause) {
      const message = messageOf(cause).slice(0, 1000);
      const attempts = (this.#state.value.saveFailure?.attempts ?? 0) + 1;
      this.#state.update({ saveFailure: { at: isoTime(Date.now()), message, attempts } });
      events.emit({ type: "sandbox.save_failed", message });
      logError("save failed", cause, { sandbox: record.value.id, attempts });
      await this.#resume().catch((error: unknown) => logError("thaw failed", error, { sandbox: record.value.id }));
      await this.tidy();
      const advice = "The last good save and the running container are kept, and it will be tried again.";
      throw new PaddockError("unavailable", `The workspace could not be saved: ${message}. ${advice}`, { cause });
    }
  }

  async #resume(): Promise<void> {
    // `saving` stays set if the thaw fails, so that it is tried again.
    this.#enter("running", { saveWantedAt: Date.now() });
    await this.#disk.thaw();
    this.#state.update({ saving: false });
  }

  #reportRollback(to: number, cause: string): void {
    const lastRollback = { at: isoTime(Date.now()), to: isoTime(to), cause };
    this.#state.update({ lastRollback });
    this.#options.events.emit({ type: "sandbox.rolled_back", to: lastRollback.to, cause });
  }

  #keep(save: Save): void {
    this.#state.update({ save, saving: false, saveFailure: undefined });
    this.#options.events.emit({ type: "sandbox.saved", savedAt: isoTime(save.at) });
  }

  #enter(state: SandboxState, changes: Partial<MachineState> = {}): void {
    const changed = state !== this.#state.value.state;
    this.#state.update({ state, ...changes });
    if (!changed) return;
    this.#options.events.emit({ type: "sandbox.state", state, failure: changes.failure });
    logInfo("sandbox state", { sandbox: this.#options.record.value.id, state, failure: changes.failure });
  }
}

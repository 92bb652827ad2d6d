import { logError } from "../../objects/log.ts";
import type { Stored } from "../../objects/stored.ts";
import { messageOf, PaddockError } from "../../protocol/errors.ts";
import { isoTime } from "../../protocol/fields.ts";
import { randomId } from "../../protocol/ids.ts";
import { partsOf, type Save } from "../../protocol/save.ts";
import type { BaseServices } from "../base-services.ts";
import type { Copied, Disk } from "./disk.ts";
import { Pause } from "./pause.ts";
import type { Platform } from "./platform.ts";
import type { Boot, MachineState } from "./state.ts";

export interface SaverOptions extends Pick<BaseServices, "record" | "events" | "registry"> {
  readonly platform: Platform;
  readonly disk: Disk;
  readonly state: Stored<MachineState>;
  beforeSave(boot: Boot): Promise<void>;
  /** Lets the observers put what they keep with a save under its prefix. */
  attachTo(boot: Boot, saveId: string): Promise<void>;
  /** The container runs on after a save that did not end. */
  onResumed(): void;
  onChanged(): Promise<void>;
}

type Written = Copied & { readonly startedAt: number };

/** Makes a sandbox's saves, one at a time, and frees those that it has moved on from. */
export class Saver {
  readonly #options: SaverOptions;
  readonly #state: Stored<MachineState>;
  readonly #disk: Disk;
  readonly #pause: Pause;
  /** A save that a rollback is about to start from. */
  #borrowed: Save | undefined;

  constructor(options: SaverOptions) {
    this.#options = options;
    this.#state = options.state;
    this.#disk = options.disk;
    this.#pause = new Pause(options.platform, options.state);
  }

  /** Sends what has changed, while the sandbox works on. Returns whether anything had. */
  async saveChanges(boot: Boot): Promise<boolean> {
    const { save: previous, mustResendAll = false } = this.#state.value;
    const { save, ...cost } = await this.#write(async (id) => {
      await this.#options.beforeSave(boot);
      return this.#disk.save(boot, { id, previous, mustResendAll, withSnapshot: false });
    });
    const isSame = previous?.format === 2 && save.format === 2 && previous.root === save.root && cost.sentBytes === 0;
    // The same files keep their save for its attachments' sake. One that has none may be shared, and must gain none.
    const kept = isSame && previous.hasAttachments ? { ...previous, at: save.at, live: save.live } : save;
    this.#keep({ save: kept, ...cost }, { isNews: !isSame });
    await this.tidy();
    return !isSame;
  }

  /** Gives the last save its attachments, unless it has them. */
  async attach(boot: Boot): Promise<void> {
    const { save } = this.#state.value;
    if (save?.format !== 2 || save.hasAttachments) return;
    await this.#options.attachTo(boot, save.id);
    this.#state.update({ save: { ...save, hasAttachments: true } });
  }

  /** Saves with a snapshot and attachments, and pauses the sandbox for it. A container that is `ending` stays paused. */
  async saveWhole(boot: Boot, { ending }: { ending: boolean }): Promise<Save> {
    const { beforeSave, attachTo } = this.#options;
    const { save: previous, mustResendAll = false } = this.#state.value;
    const { save, ...cost } = await this.#write(async (id) => {
      if (ending) {
        // Once ahead of the pause too, which would else stop a program whose result the observers are waiting for.
        await beforeSave(boot);
        await this.#pause.begin({ daemon: false });
      }
      await Promise.all([beforeSave(boot), attachTo(boot, id)]);
      return this.#pause.during(() => this.#disk.save(boot, { id, previous, mustResendAll, withSnapshot: true }));
    });
    const kept = save.format === 2 ? { ...save, hasAttachments: true } : save;
    this.#keep({ save: kept, ...cost }, { isNews: true });
    if (!ending) await this.tidy();
    return kept;
  }

  /** After a save that failed or was cut off. `saving` stays set if this fails too, so that it is tried again. */
  async resume(): Promise<void> {
    this.#options.onResumed();
    this.#state.update({ saveWantedAt: Date.now() });
    await this.#disk.endHelpers();
    await this.#pause.end();
    this.#state.update({ saving: false });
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

  /** Publishes the state, and frees what the sandbox no longer needs. */
  async tidy(): Promise<void> {
    const { registry, record } = this.#options;
    await this.#options.onChanged();
    const kept = [this.#state.value.save, this.#borrowed].flatMap((save) => (save ? partsOf(save) : []));
    // A failure does not concern the caller. The next release frees what this one left.
    await registry.saves.release(record.value.id, kept).catch(this.#log("freeing old saves failed"));
  }

  async #write(copyDisk: (saveId: string) => Promise<Copied>): Promise<Written> {
    const { registry, record, events, platform } = this.#options;
    const [id, startedAt] = [randomId(), Date.now()];
    this.#state.update({ saving: true, saveWantedAt: undefined });
    try {
      await registry.saves.hold(record.value.id, [id]);
      const copied = await copyDisk(id);
      await registry.saves.hold(record.value.id, partsOf(copied.save));
      return { ...copied, startedAt };
    } catch (cause) {
      platform.deletion.throwIfAborted();
      const message = messageOf(cause).slice(0, 1000);
      const attempts = (this.#state.value.saveFailure?.attempts ?? 0) + 1;
      this.#state.update({ saveFailure: { at: isoTime(Date.now()), message, attempts } });
      events.emit({ type: "sandbox.save_failed", message });
      logError("save failed", cause, { sandbox: record.value.id, attempts });
      await this.resume().catch(this.#log("resuming after a save failed"));
      await this.tidy();
      const advice = "The last good save and the running container are kept, and it will be tried again.";
      throw new PaddockError("unavailable", `The workspace could not be saved: ${message}. ${advice}`, { cause });
    }
  }

  /** A save that found nothing new has no event, or a sandbox at work would have one every few seconds. */
  #keep({ save, sentBytes, startedAt }: Written, { isNews }: { isNews: boolean }): void {
    const lastSave = { at: isoTime(save.at), bytes: sentBytes, durationMs: Date.now() - startedAt };
    const hadFailed = this.#state.value.saveFailure !== undefined;
    this.#state.update({ save, lastSave, saving: false, saveFailure: undefined, mustResendAll: false });
    if (isNews || hadFailed) this.#options.events.emit({ type: "sandbox.saved", savedAt: lastSave.at });
  }

  #log(message: string): (error: unknown) => void {
    return (error) => logError(message, error, { sandbox: this.#options.record.value.id });
  }
}

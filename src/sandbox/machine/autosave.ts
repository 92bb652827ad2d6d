import type { Stored } from "../../objects/stored.ts";
import { randomId } from "../../protocol/ids.ts";
import { limits } from "../../protocol/limits/index.ts";
import type { DaemonClient } from "./daemon-client.ts";
import type { Saver } from "./saver.ts";
import type { Boot, MachineState } from "./state.ts";

/** The saves that nobody asks for. They cost an idle sandbox one question to its daemon. */
export class Autosave {
  readonly #state: Stored<MachineState>;
  readonly #saver: Saver;
  /** The daemon's run mark from just before the last of these saves, and from the last time that it was asked. */
  #savedMark: string | undefined;
  #latestMark: string | undefined;

  constructor(state: Stored<MachineState>, saver: Saver) {
    this.#state = state;
    this.#saver = saver;
  }

  /** When the disk was last the same as a save, or as the image. */
  cleanAt(boot: Boot): number {
    return Math.max(this.#state.value.save?.at ?? 0, boot.startedAt);
  }

  /** It asks only when a save is due, so that a program which starts before then is not missed. */
  async mayBeNeeded(boot: Boot, daemon: DaemonClient): Promise<boolean> {
    const { save } = this.#state.value;
    if (Date.now() - this.cleanAt(boot) < limits.autosaveMs) return true;
    // With no answer, anything may have run.
    this.#latestMark = `${boot.id} ${await daemon.call("runMark").catch(() => randomId())}`;
    return this.#latestMark !== this.#savedMark || (save?.format === 2 && !save.hasAttachments);
  }

  /** Attachments cost far more than a save does. So they come after a turn, or once the sandbox has gone quiet. */
  async save(boot: Boot, activeAt: number): Promise<void> {
    const wasAskedFor = this.#state.value.saveWantedAt !== undefined;
    const wasIdle = activeAt <= this.cleanAt(boot);
    const hasChanged = await this.#saver.saveChanges(boot);
    const hasRun = this.#latestMark !== this.#savedMark;
    this.#savedMark = this.#latestMark;
    if (wasAskedFor || (!hasChanged && (wasIdle || !hasRun))) await this.#saver.attach(boot);
  }
}

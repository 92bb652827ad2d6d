import { logError } from "../../objects/log.ts";
import type { DaemonClient } from "./daemon-client.ts";
import type { Platform } from "./platform.ts";
import type { StopReason } from "./transitions.ts";

/** How long a save waits for its observers. */
const OBSERVERS_MS = 20_000;

/** How a feature takes part in the container's life. None of these may call back into the machine. */
export interface MachineObserver {
  /** Variables for all that runs in the sandbox. They win over the caller's. */
  environment?(): Promise<Record<string, string>>;
  /** True while the feature has work that the daemon does not know of. It holds the sandbox awake. */
  busy?(): boolean;
  /** A save is about to be written. It goes on without an observer that fails or is late, as when the daemon is dead. */
  beforeSave?(daemon: DaemonClient): Promise<void>;
  /**
   * Whatever the observer puts in R2 under `savePrefix(saveId)` is kept, forked and freed with that save. A save in the
   * middle of work has no such attachments. For a sleep the sandbox's processes are already paused, but a program that
   * the daemon starts now does run.
   */
  attachToSave?(daemon: DaemonClient, saveId: string, signal: AbortSignal): Promise<void>;
  /** The container is about to be saved and stopped: the last chance to read from it. */
  stopping?(daemon: DaemonClient): Promise<void>;
  /** All that ran in the container has ended. Stored together with the stop if it writes at once. */
  stopped?(reason: StopReason): void;
  /** The status has changed. */
  changed?(): Promise<void>;
}

/** Tells all of a machine's observers of each step. */
export class Observers {
  readonly #all: MachineObserver[] = [];
  readonly #platform: Platform;

  constructor(platform: Platform) {
    this.#platform = platform;
  }

  add(observer: MachineObserver): void {
    this.#all.push(observer);
  }

  async environment(): Promise<Record<string, string>> {
    return Object.assign({}, ...(await Promise.all(this.#all.map((each) => each.environment?.()))));
  }

  busy(): boolean {
    return this.#all.some((each) => each.busy?.());
  }

  beforeSave(daemon: DaemonClient): Promise<void> {
    return this.#forSave((each) => each.beforeSave?.(daemon));
  }

  attachToSave(daemon: DaemonClient, saveId: string): Promise<void> {
    return this.#forSave((each, signal) => each.attachToSave?.(daemon, saveId, signal));
  }

  async stopping(daemon: DaemonClient): Promise<void> {
    // The workspace matters more than what an observer wanted to read.
    for (const each of this.#all)
      await each.stopping?.(daemon).catch((error: unknown) => logError("a last read failed", error));
  }

  stopped(reason: StopReason): void {
    for (const each of this.#all) each.stopped?.(reason);
  }

  async changed(): Promise<void> {
    await Promise.all(this.#all.map((each) => each.changed?.()));
  }

  async #forSave(tell: (each: MachineObserver, signal: AbortSignal) => Promise<void> | undefined): Promise<void> {
    await this.#platform
      .within(OBSERVERS_MS, (signal) => Promise.all(this.#all.map((each) => tell(each, signal))))
      .catch((error: unknown) => logError("an observer's part in a save failed", error));
  }
}

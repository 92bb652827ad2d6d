import type { DaemonClient } from "./daemon-client.ts";
import type { StopReason } from "./transitions.ts";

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

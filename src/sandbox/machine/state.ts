import type { Database } from "../../objects/database.ts";
import { Stored } from "../../objects/stored.ts";
import type { MachineStatus } from "../../protocol/api/sandboxes.ts";
import { isoTime } from "../../protocol/fields.ts";
import type { Save } from "../../protocol/save.ts";

/** One life of a container, from its start to its end. */
export interface Boot {
  readonly id: string;
  readonly token: string;
  readonly startedAt: number;
  readonly imageId: string;
  /** How many snapshots its disk stands on. */
  readonly depth: number;
  readonly country?: string | undefined;
  /** Absent if 0.1.0 started it. */
  readonly hasDiskTool?: boolean;
}

export interface MachineState extends Omit<MachineStatus, "savedAt" | "country"> {
  /** Present from when a container is ready for work until its disk is saved or given up. */
  readonly boot?: Boot | undefined;
  /** The last good save. Without one, the workspace has only ever been in `boot`, if anywhere. */
  readonly save?: Save | undefined;
  /** A backup would not restore. Its packs may be damaged, so the next save must build on none. */
  readonly mustResendAll?: boolean;
  /** When a save is wanted, sooner than the periodic one. */
  readonly saveWantedAt?: number | undefined;

  // These two let an object that is reset in the middle of a save clean up after it.
  readonly saving?: boolean;
  /** `alreadyStopped` are the pids that were stopped before it, as by Ctrl-Z, and must stay so after it. */
  readonly pause?: { readonly alreadyStopped: readonly number[] } | undefined;
}

export function storedState(database: Database): Stored<MachineState> {
  return new Stored<MachineState>(database, "machine", { state: "sleeping" });
}

export function statusOf({
  state,
  failure,
  save,
  lastSave,
  saveFailure,
  lastRollback,
  boot,
}: MachineState): MachineStatus {
  const savedAt = save && isoTime(save.at);
  return { state, failure, savedAt, lastSave, saveFailure, lastRollback, country: boot?.country };
}

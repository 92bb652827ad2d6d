import { limits } from "../../protocol/limits/index.ts";
import { MINUTE_MS, SECOND_MS } from "../../protocol/limits/units.ts";
import type { MachineState } from "./state.ts";

/** How often a running sandbox is looked at when nothing is due. */
export const HEARTBEAT_MS = limits.autosaveMs;
const FIRST_RETRY_MS = 2 * SECOND_MS;
const LONGEST_RETRY_MS = 5 * MINUTE_MS;

interface Situation extends Pick<MachineState, "saveFailure" | "saveWantedAt"> {
  readonly now: number;
  /** When work last ended, or `now` while there is some. */
  readonly activeAt: number;
  readonly idleTimeoutMs: number;
  readonly autosave?: boolean | undefined;
  /** When the disk was last the same as a save, or as the image. */
  readonly cleanAt: number;
  /** False if it is known that a save would have nothing to do. */
  readonly mayNeedSave: boolean;
}

export type Step = { readonly do: "sleep" | "save" } | { readonly do: "wait"; readonly until: number };

/** When a failed save may be tried again unasked. */
export function retryTime(failure: MachineState["saveFailure"]): number {
  return failure
    ? Date.parse(failure.at) + Math.min(FIRST_RETRY_MS * 2 ** (failure.attempts - 1), LONGEST_RETRY_MS)
    : 0;
}

/** What a running sandbox needs next. */
export function nextStep(situation: Situation): Step {
  const { now, activeAt, idleTimeoutMs, autosave = true, cleanAt, mayNeedSave, saveWantedAt, saveFailure } = situation;
  const retryAt = retryTime(saveFailure);
  const autosaveAt = mayNeedSave ? cleanAt + limits.autosaveMs : Number.POSITIVE_INFINITY;
  const sleepAt = Math.max(activeAt + idleTimeoutMs, retryAt);
  const saveAt = autosave
    ? Math.max(Math.min(saveWantedAt ?? autosaveAt, autosaveAt), retryAt)
    : Number.POSITIVE_INFINITY;
  if (sleepAt <= now) return { do: "sleep" };
  if (saveAt <= now) return { do: "save" };
  return { do: "wait", until: Math.min(sleepAt, saveAt, now + HEARTBEAT_MS) };
}

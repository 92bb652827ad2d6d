import { statSync } from "node:fs";
import { HOLD_MARK, SAVES_FOLDER } from "../../src/protocol/daemon/saved-folders.ts";

const STEP_MS = 200;
/** The agent can stop the disk tool in the middle of a hold, and must not escape its time limits by that. */
const LONGEST_HOLD_MS = 15_000;

/** A save of changes holds only some processes, and not the daemon. */
function isSaveHolding(): boolean {
  const mark = statSync(`${SAVES_FOLDER}/${HOLD_MARK}`, { throwIfNoEntry: false });
  return mark !== undefined && Date.now() - mark.mtimeMs < LONGEST_HOLD_MS;
}

/**
 * Like `setTimeout`, but the time for which a save holds the container still is not counted. The daemon is held with
 * it and cannot see that happen, so this counts in short steps, and no step for much more than its length.
 * Returns a function that cancels it.
 */
export function afterRunningFor(ms: number, action: () => void): () => void {
  let timer: NodeJS.Timeout;
  function step(leftMs: number): void {
    const from = performance.now();
    timer = setTimeout(
      () => {
        const left = isSaveHolding() ? leftMs : leftMs - Math.min(performance.now() - from, 2 * STEP_MS);
        if (left > 0) step(left);
        else action();
      },
      Math.min(leftMs, STEP_MS),
    );
  }
  step(ms);
  return () => clearTimeout(timer);
}

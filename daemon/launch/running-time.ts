const STEP_MS = 200;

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
        const left = leftMs - Math.min(performance.now() - from, 2 * STEP_MS);
        if (left > 0) step(left);
        else action();
      },
      Math.min(leftMs, STEP_MS),
    );
  }
  step(ms);
  return () => clearTimeout(timer);
}

interface Options {
  /** Ends the wait early, with its reason. */
  readonly signal?: AbortSignal;
  /** How much of the time so far is not to be counted. */
  readonly uncountedMs?: (() => number) | undefined;
}

export class DeadlineError extends Error {}

/**
 * Fails if `work` takes longer than `timeoutMs`, whether or not it heeds the signal that it is given.
 * Not `AbortSignal.timeout`: its timer cannot be cleared, and would keep the object in memory.
 */
export async function inTime<T>(
  timeoutMs: number,
  work: (signal: AbortSignal) => Promise<T>,
  { signal, uncountedMs }: Options = {},
): Promise<T> {
  signal?.throwIfAborted();
  const deadline = new AbortController();
  const givenUp = Promise.withResolvers<never>();
  const giveUp = (reason: unknown): void => {
    givenUp.reject(reason);
    deadline.abort(reason);
  };
  const onAbort = (): void => giveUp(signal?.reason);
  let addedMs = 0;
  const onTime = (): void => {
    const owedMs = (uncountedMs?.() ?? 0) - addedMs;
    addedMs += owedMs;
    if (owedMs > 0) timer = setTimeout(onTime, owedMs);
    else giveUp(new DeadlineError(`it took over ${timeoutMs} ms`));
  };
  let timer = setTimeout(onTime, timeoutMs);
  signal?.addEventListener("abort", onAbort);
  try {
    return await Promise.race([work(deadline.signal), givenUp.promise]);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", onAbort);
  }
}

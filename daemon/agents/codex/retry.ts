import { setTimeout as delay } from "node:timers/promises";
import type { TurnOutcome } from "../../../src/protocol/daemon/agents.ts";
import { type ProviderError, RETRY_WAITS_MS } from "../provider-error.ts";
import type { Turn } from "../turn.ts";

export interface Attempt {
  readonly outcome: TurnOutcome;
  /** Set if the provider was too busy, and may well answer a little later. */
  readonly busy?: ProviderError | undefined;
}

/**
 * Codex retries most provider errors by itself, but ends its turn at the first reply that says "overloaded" or "too
 * many requests". This waits, and has it go on. The count starts again whenever the model has answered in between.
 */
export async function retryWhileBusy(
  turn: Turn,
  attempt: (isRetry: boolean) => Promise<Attempt>,
): Promise<TurnOutcome> {
  for (let failures = 0, isRetry = false; ; failures++, isRetry = true) {
    const usageBefore = turn.usage;
    const { outcome, busy } = await attempt(isRetry);
    if (turn.usage !== usageBefore) failures = 0;
    const waitMs = RETRY_WAITS_MS[failures];
    if (!busy || waitMs === undefined) return outcome;
    turn.retrying(busy);
    await Promise.race([delay(waitMs), turn.stopped]);
    if (turn.isStopped) return turn.stopped;
  }
}

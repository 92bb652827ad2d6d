import { inBackground } from "../objects/log.ts";
import { tokenEnded } from "../protocol/errors.ts";
import { MINUTE_MS, SECOND_MS } from "../protocol/limits/units.ts";
import { type RemoteRegistry, registryOf } from "../registry/registry.ts";
import { cutOnAbort } from "./cut-response.ts";
import { explain } from "./explain.ts";
import type { Caller } from "./operation.ts";

/** How long the registry's word that a token is valid holds. A call that ends sooner never asks again. */
const TRUST_MS = SECOND_MS;
/** One wait for the token's end. It is long because a Worker's call may make only so many requests. */
const WAIT_MS = 2 * MINUTE_MS;
const FAILURES_IN_A_ROW = 5;

/**
 * Runs `work` for a caller. If the caller's token is revoked or expires meanwhile, the call fails with `unauthorized`,
 * and a `Response` that is still streaming is cut. The sandbox closes WebSockets itself: see `sandbox/token-watch.ts`.
 */
export async function whileTokenLives<T>({ env, principal }: Caller, work: () => Promise<T>): Promise<T> {
  const { owner, token } = principal;
  if (!token) return work();
  const { tokens } = registryOf(env, owner);
  // A request can be held open between its authentication and here.
  if (Date.now() - token.checkedAt > TRUST_MS && (await tokens.ended([token.id])).length > 0) throw tokenEnded();

  const { signal, stop } = watch(tokens, token.id);
  try {
    const result = await Promise.race([work(), rejectionOn(signal)]);
    if (result instanceof Response && result.body) return cutOnAbort(result, signal, stop) as T;
    stop();
    return result;
  } catch (error) {
    stop();
    throw error;
  }
}

/** The signal is aborted when the token ends, or when the registry keeps failing to say whether it has. */
function watch(tokens: RemoteRegistry["tokens"], id: string): { signal: AbortSignal; stop(): void } {
  const end = new AbortController();
  let stopped = false;
  let failures = 0;

  const askSoon = (): ReturnType<typeof setTimeout> =>
    setTimeout(() => inBackground("watching a token", ask()), TRUST_MS);
  async function ask(): Promise<void> {
    try {
      if ((await tokens.ended([id], WAIT_MS)).length > 0) return end.abort(tokenEnded());
      failures = 0;
    } catch (error) {
      if (++failures === FAILURES_IN_A_ROW) return end.abort(explain(error, "watching a token"));
    }
    if (!stopped) timer = askSoon();
  }

  let timer = askSoon();
  function stop(): void {
    stopped = true;
    clearTimeout(timer);
  }
  return { signal: end.signal, stop };
}

function rejectionOn(signal: AbortSignal): Promise<never> {
  return new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
}

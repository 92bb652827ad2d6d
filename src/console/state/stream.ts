import { signal } from "@preact/signals";
import { useEffect, useState } from "preact/hooks";
import { signOutIfRefused } from "./account.ts";
import { isRefusal, retryDelayMs } from "./connection.ts";

/** Whether this browser tab is in view. */
export const isInView = signal(!document.hidden);
document.addEventListener("visibilitychange", () => (isInView.value = !document.hidden));

// A stream from before a change of network may hang without ever failing.
const networks = signal(0);
addEventListener("online", () => networks.value++);

/**
 * Keeps `read` going until it returns or is refused, calling it again after a lost connection, and gives
 * the refusal. A hidden tab lets go: over HTTP/1.1 all tabs share six connections.
 */
export function useStream(read: (signal: AbortSignal, connected: () => void) => Promise<void>): unknown {
  const [refusal, setRefusal] = useState<unknown>();
  useEffect(() => {
    if (!isInView.value) return;
    const stop = new AbortController();
    let failures = 0;
    function attempt(): void {
      if (stop.signal.aborted) return;
      read(stop.signal, () => (failures = 0)).catch((error: unknown) => {
        if (stop.signal.aborted) return;
        signOutIfRefused(error);
        if (isRefusal(error)) setRefusal(error);
        else setTimeout(attempt, retryDelayMs(++failures));
      });
    }
    attempt();
    return () => stop.abort();
  }, [isInView.value, networks.value]);
  return refusal;
}

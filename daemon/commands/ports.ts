import { readFileSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import type { PortWait } from "../../src/protocol/api/processes.ts";
import type { PortOutcome } from "../../src/protocol/daemon/processes.ts";
import { unlessGone } from "../launch/descendants.ts";

const POLL_MS = 50;

export async function waitForPort(
  { port, timeoutMs }: PortWait,
  hasProcessGone: () => boolean,
  reply: { readonly closed: boolean },
): Promise<PortOutcome> {
  for (const deadline = performance.now() + timeoutMs; !isListening(port); await delay(POLL_MS)) {
    if (hasProcessGone()) return "process_gone";
    if (reply.closed || performance.now() >= deadline) return "timed_out";
  }
  return "listening";
}

/** Asks the kernel. To connect would use up a server that takes one client, and show in the logs of others. */
export function isListening(port: number): boolean {
  const hex = port.toString(16).toUpperCase().padStart(4, "0");
  const listener = new RegExp(`^ *\\d+: \\w+:${hex} \\w+:\\w+ 0A `, "m");
  return ["tcp", "tcp6"].some((table) =>
    listener.test(unlessGone(() => readFileSync(`/proc/net/${table}`, "latin1")) ?? ""),
  );
}

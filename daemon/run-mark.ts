import { hash } from "node:crypto";
import { globSync, readFileSync } from "node:fs";
import { ifWithinReach } from "./disk/processes.ts";

/**
 * A value that changes whenever a program in the container has run. While it stays the same no file can have changed, so
 * an idle sandbox needs no scan. A thread that has run has been switched to, or is still using processor time.
 * A program that came and went shows in the launcher, which started it.
 */
export function runMark(): string {
  const others = globSync("/proc/[0-9]*/task/*").filter((thread) => !thread.startsWith(`/proc/${process.pid}/`));
  const counters = others.map((thread) =>
    ifWithinReach(() => [
      readFileSync(`${thread}/stat`, "latin1"),
      readFileSync(`${thread}/status`, "latin1").match(/ctxt_switches:.*/g),
    ]),
  );
  return hash("sha256", JSON.stringify(counters));
}

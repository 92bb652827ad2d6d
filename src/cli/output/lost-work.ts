import type { Checkpoint } from "../../client/index.ts";
import { relativeTime } from "./format.ts";
import { oneLine } from "./plain.ts";
import { screen } from "./screen.ts";

/** So that no one takes a checkpoint, or its fork, to hold work that a crash had already taken back. */
export function warnOfLostWork({ lastRollback }: Checkpoint): void {
  if (!lastRollback) return;
  const { at, to, cause } = lastRollback;
  const period = `between ${relativeTime(to)} and ${relativeTime(at)}`;
  screen.warn(`This copy lacks what was written ${period}: the sandbox went back, because ${oneLine(cause)}.`);
}

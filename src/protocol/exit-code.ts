import type { ProcessEnding } from "./api/commands.ts";

/** The exit code that `timeout(1)` gives. */
const TIMED_OUT = 124;
/** Linux's signals, in the order of their numbers. The caller's own system may number them otherwise. */
const SIGNALS =
  "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS";

/** As a shell reports a program that a signal ended. */
export function exitCodeOfSignal(signal: string): number {
  const name = signal.replace(/^SIG/, "");
  return 128 + (Number(name) || SIGNALS.split(" ").indexOf(name) + 1);
}

/** The one number that a shell would give for how a program ended. */
export function exitCodeOf({ outcome, exitCode, signal = "" }: ProcessEnding): number {
  return outcome === "timed_out" ? TIMED_OUT : (exitCode ?? exitCodeOfSignal(signal));
}

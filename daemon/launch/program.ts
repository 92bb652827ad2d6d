import type { User } from "../../src/protocol/daemon/control.ts";

export interface TerminalSize {
  readonly cols: number;
  readonly rows: number;
}

export interface Program {
  readonly argv: readonly string[];
  readonly cwd: string;
  /** The whole of its environment. */
  readonly env: Readonly<Record<string, string>>;
  readonly user: User;
  /** Instead of the user's own group. */
  readonly gid?: number | undefined;
  /** It is a step of the environment, and no caller's program, so it does not spoil the disk for a warm start. */
  readonly ofEnvironment?: boolean | undefined;
  /** Runs it on a terminal, whose keyboard is `stdin` and whose screen is `stdout`. */
  readonly terminal?: TerminalSize | undefined;
}

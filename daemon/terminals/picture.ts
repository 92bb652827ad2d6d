import type { TerminalSize } from "../launch/program.ts";

/** Output that was written while the terminal had one size. The string holds a byte to a character. */
export interface Stretch {
  readonly size: TerminalSize;
  output: string;
}

/** Output that gives a new terminal of this size the scrollback, the screen and the modes of an old one. */
export interface Picture extends Stretch {
  /** The oldest lines are not in it. */
  readonly truncated: boolean;
}

/** Asks for the picture of a terminal that has shown `stretches` and now has `size`. */
export interface Commission {
  readonly stretches: readonly Stretch[];
  readonly size: TerminalSize;
}

export const BYTES = "latin1";

import type { TerminalSize } from "../launch/program.ts";

// A terminal's old output is too long to replay. So it is "painted": played on an emulator, whose state is then written
// out as a much shorter output, the "picture".

/** Output that was written while the terminal had one size. The string holds a byte to a character. */
export interface SizedOutput {
  readonly size: TerminalSize;
  output: string;
}

/** Output that gives a new terminal of this size the scrollback, the screen and the modes of an old one. */
export interface Picture extends SizedOutput {
  /** The oldest lines are not in it. */
  readonly truncated: boolean;
}

/** Asks for the picture of a terminal that has shown `outputs` and now has `size`. */
export interface PaintRequest {
  readonly outputs: readonly SizedOutput[];
  readonly size: TerminalSize;
}

/** The encoding in which a string holds any bytes, one to a character. */
export const BYTE_STRING = "latin1";

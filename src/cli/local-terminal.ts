import { QUESTIONS } from "../protocol/terminal-sequences.ts";

// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
const SCREEN_SWITCHES = /\x1b\[\?1049([hl])/g;
const LEAVE_ALTERNATE_SCREEN = "\x1b[?1049l";
/** No mouse, focus or paste reports, plain arrows and keypad, a visible cursor, plain text, no scrolling region. */
const USUAL_MODES = "\x1b[?1;1000;1002;1003;1004;1006;2004l\x1b>\x1b[?7;25h\x1b[m\x1b(B\x1b7\x1b[r\x1b8";

/** The user's own terminal, while a program in a sandbox draws on it. */
export class LocalTerminal {
  #onAlternateScreen = false;

  get size(): { cols: number; rows: number } {
    return { cols: process.stdout.columns || 80, rows: process.stdout.rows || 24 };
  }

  show(output: Buffer): void {
    for (const [, way] of output.toString("latin1").matchAll(SCREEN_SWITCHES)) this.#onAlternateScreen = way === "h";
    process.stdout.write(output);
  }

  /** The answers to its old questions would reach the program as keys. */
  replay(scrollback: Buffer): void {
    this.show(Buffer.from(scrollback.toString("latin1").replace(QUESTIONS, ""), "latin1"));
  }

  /** A program that is killed or cut off does not undo its modes. */
  restore(): void {
    process.stdout.write(this.#onAlternateScreen ? LEAVE_ALTERNATE_SCREEN + USUAL_MODES : USUAL_MODES);
  }
}

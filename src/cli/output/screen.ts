import { duration } from "./format.ts";
import { oneLine } from "./plain.ts";
import { err } from "./style.ts";

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 100;
/** Without a terminal there is no spinner, so progress is printed after this long with no other output. */
const REMINDER_MS = 15_000;

const stream = process.stderr;
const isLive = stream.isTTY && process.env.TERM !== "dumb";

/** Writes progress and notes to stderr, above a spinner. */
class Screen {
  #atLineStart = true;
  #hasSpinner = false;
  #writtenAt = Date.now();

  write(text: string): void {
    this.#clear();
    if (text === "") return;
    stream.write(text);
    this.#atLineStart = text.endsWith("\n");
    this.#writtenAt = Date.now();
  }

  endLine(): void {
    if (!this.#atLineStart) this.write("\n");
  }

  /** The user has pressed Enter, which the terminal showed by itself. */
  lineEnded(): void {
    this.#atLineStart = true;
  }

  say(line: string): void {
    this.endLine();
    this.write(`${line}\n`);
  }

  warn(line: string): void {
    this.say(`${err.yellow("note:")} ${line}`);
  }

  /** Shows `title` while `work` runs. `work` may add how far it has come, or go on to another title. */
  async during<T>(
    title: string,
    work: (progress: (detail: string) => void, retitle: (title: string) => void) => Promise<T>,
  ): Promise<T> {
    let [shown, detail, startedAt] = ["", "", 0];
    const retitle = (text: string): void => {
      if (text === shown) return;
      [shown, detail, startedAt] = [text, "", Date.now()];
      if (!isLive) this.say(`${oneLine(text)}…`);
    };
    const progress = (text: string): void => {
      detail = text;
    };
    retitle(title);
    const ticker = setInterval(() => this.#tick(`${shown} ${detail}`, Date.now() - startedAt), FRAME_MS);
    try {
      return await work(progress, retitle);
    } finally {
      clearInterval(ticker);
      this.#clear();
    }
  }

  #tick(text: string, elapsedMs: number): void {
    if (!this.#atLineStart) return;
    if (isLive) {
      const frame = FRAMES[Math.floor(elapsedMs / FRAME_MS) % FRAMES.length];
      const line = `${oneLine(text, Math.max((stream.columns || 80) - 16, 10))} ${duration(elapsedMs)}`;
      stream.write(`\r${err.cyan(String(frame))} ${err.dim(line)}\x1b[K`);
      this.#hasSpinner = true;
    } else if (Date.now() - this.#writtenAt > REMINDER_MS) this.say(`  ${oneLine(text)} (${duration(elapsedMs)})`);
  }

  #clear(): void {
    if (this.#hasSpinner) stream.write("\r\x1b[K");
    this.#hasSpinner = false;
  }
}

export const screen: Screen = new Screen();

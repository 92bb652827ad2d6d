import { endOfWholeCharacters } from "../../src/protocol/daemon/utf8.ts";
import { limits } from "../../src/protocol/limits/index.ts";
import { KIB } from "../../src/protocol/limits/units.ts";
import type { TerminalSize } from "../launch/program.ts";
import { Painter } from "./painter.ts";
import { BYTE_STRING, type Picture, type SizedOutput } from "./picture.ts";

/** As much again may gather before the older part is painted, so that painting is rare. */
const PAINT_AT_BYTES = 2 * limits.scrollbackBytes;
const CONGESTED_BYTES = 4 * limits.scrollbackBytes;
const LONGEST_SEQUENCE = 4 * KIB;
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
const UNFINISHED_SEQUENCE = /\x1b(?:\[[0-?]*[ -/]*|[\]PX^_][^\x07\x1b]*\x1b?|[ -/]*)$/;

/**
 * What brings a new client to the terminal's present state: the newest output byte for byte, after a picture of all
 * that came before it. Output makes sense only at the size that it was written for, so a resize has it all painted.
 */
export class History {
  readonly #painterProgram: string;
  readonly #onPainted: () => void;
  #picture: Picture;
  /** Waiting to become part of the picture, oldest first. */
  readonly #unpainted: SizedOutput[] = [];
  #newest: SizedOutput;
  #painting: Promise<void> | undefined;

  constructor(size: TerminalSize, painterProgram: string, onPainted: () => void) {
    this.#painterProgram = painterProgram;
    this.#onPainted = onPainted;
    this.#picture = { size, output: "", truncated: false };
    this.#newest = { size, output: "" };
  }

  get size(): TerminalSize {
    return this.#newest.size;
  }

  /** Output comes faster than it is painted, and the program should wait. */
  get congested(): boolean {
    return this.#unpainted.reduce((bytes, { output }) => bytes + output.length, 0) > CONGESTED_BYTES;
  }

  append(bytes: Buffer): void {
    this.#newest.output += bytes.toString(BYTE_STRING);
    const { length } = this.#newest.output;
    if (length > PAINT_AT_BYTES) this.#queueForPainting(length - limits.scrollbackBytes, this.size);
  }

  resize(size: TerminalSize): void {
    if (!isSame(size, this.size)) this.#queueForPainting(this.#newest.output.length, size);
  }

  /** Resolves when the replay is right for the present size, or as near as a size that keeps changing allows. */
  async settled(): Promise<void> {
    const deadline = Date.now() + limits.terminalEmulatorMs;
    const isStale = (): boolean => [this.#picture, ...this.#unpainted].some(({ size }) => !isSame(size, this.size));
    while (this.#painting && isStale() && Date.now() < deadline) await this.#painting;
  }

  replay(): { bytes: Buffer; truncated: boolean } {
    const output = [this.#picture, ...this.#unpainted, this.#newest].map((each) => each.output).join("");
    return { bytes: Buffer.from(output, BYTE_STRING), truncated: this.#picture.truncated };
  }

  /** Has about the first `length` bytes of the newest output painted, and goes on at `size`. */
  #queueForPainting(length: number, size: TerminalSize): void {
    const { output } = this.#newest;
    const cut = endOfWholeSequences(output.slice(0, length));
    if (cut > 0) this.#unpainted.push({ size: this.size, output: output.slice(0, cut) });
    this.#newest = { size, output: output.slice(cut) };
    if (!this.#painting) void this.#catchUp();
  }

  async #catchUp(): Promise<void> {
    using painter = new Painter(this.#painterProgram);
    while (this.#unpainted.length > 0 || !isSame(this.#picture.size, this.size)) {
      this.#painting = this.#paint(painter);
      await this.#painting;
    }
    this.#painting = undefined;
  }

  async #paint(painter: Painter): Promise<void> {
    const taken = [...this.#unpainted];
    const picture = await painter.paint({ outputs: [this.#picture, ...taken], size: this.size });
    this.#picture = { ...picture, truncated: picture.truncated || this.#picture.truncated };
    this.#unpainted.splice(0, taken.length);
    this.#onPainted();
  }
}

function isSame(one: TerminalSize, other: TerminalSize): boolean {
  return one.cols === other.cols && one.rows === other.rows;
}

/** A picture cannot hold half of a character or of an escape sequence. */
function endOfWholeSequences(output: string): number {
  const end = output.slice(-LONGEST_SEQUENCE);
  const whole = UNFINISHED_SEQUENCE.exec(end)?.index ?? endOfWholeCharacters(Buffer.from(end, BYTE_STRING));
  return output.length - end.length + whole;
}

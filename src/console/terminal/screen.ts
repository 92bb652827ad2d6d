import { concatBytes } from "@noble/hashes/utils.js";
import { FitAddon } from "@xterm/addon-fit";
import { Terminal } from "@xterm/xterm";
import { limits } from "../../protocol/limits/index.ts";
import { ignoreHugeCounts } from "../../protocol/terminal-sequences.ts";
import { admitTerminalStyles } from "./styles.ts";

admitTerminalStyles();

const THEME = {
  background: "#121513",
  foreground: "#dde3dc",
  cursor: "#7fd3a2",
  selectionBackground: "#35523f",
  red: "#f08a7e",
  green: "#7fd3a2",
  yellow: "#e6c06a",
  blue: "#82b1f0",
  magenta: "#cfa0e9",
  cyan: "#76cfd0",
};

/** A reset leaves the cursor hidden if it was, so this also shows it. */
const RESET = new TextEncoder().encode("\x1bc\x1b[?25h");

/** Someone who types there, or goes through the tabs by keyboard, keeps the focus. */
const IN_USE = "textarea, input, [role=tab]:focus-visible";

export interface Size {
  readonly cols: number;
  readonly rows: number;
}

/** An emulator in `frame`. It has the size that the server gives it, which another window may have chosen. */
export class Screen {
  onKeys: (keys: Uint8Array<ArrayBuffer>) => void = () => {};
  /** Asks for the size that would fill the frame. */
  onFit: (size: Size) => void = () => {};
  readonly #terminal: Terminal;
  readonly #fit = new FitAddon();
  #replaying = false;
  #undrawnBytes = 0;

  constructor(frame: HTMLElement, stop: AbortSignal) {
    const { fontFamily } = getComputedStyle(frame);
    const scrollback = limits.scrollbackLines;
    const terminal = new Terminal({ fontFamily, fontSize: 13, lineHeight: 1.2, theme: THEME, scrollback });
    this.#terminal = terminal;
    terminal.loadAddon(this.#fit);
    ignoreHugeCounts(terminal.parser);
    terminal.open(frame);
    terminal.attachCustomKeyEventHandler((event) => {
      if (event.key !== "F6") return true;
      event.preventDefault();
      document.getElementById("tab-terminal")?.focus();
      return false;
    });

    const type = (text: string): void => this.onKeys(new TextEncoder().encode(text));
    // The emulator's data includes its answers to queries, and those in a replay are old.
    terminal.onData((data) => this.#replaying || type(data));
    terminal.onBinary((data) => this.onKeys(Uint8Array.from(data, (byte) => byte.charCodeAt(0))));
    terminal.onKey(({ key }) => {
      if (this.#replaying) type(key);
      else this.#takeSize();
    });
    terminal.textarea?.addEventListener("focus", () => this.#takeSize());

    const resizing = new ResizeObserver(() => this.fit());
    resizing.observe(frame);
    stop.addEventListener("abort", () => {
      resizing.disconnect();
      terminal.dispose();
    });
  }

  focus(): void {
    if (document.activeElement?.matches(IN_USE)) return;
    this.#terminal.focus();
    // On a phone it is below the conversation, and keys must not go where they cannot be seen.
    this.#terminal.element?.parentElement?.scrollIntoView({ block: "nearest" });
  }

  /** A browser takes in all that a socket sends, however slowly it is drawn. */
  get isSwamped(): boolean {
    return this.#undrawnBytes > limits.terminalBacklogBytes;
  }

  /** Starts afresh from a replay. Like `write` and `resize`, it acts after all that was written before it. */
  restore(size: Size, replay: readonly Uint8Array[]): void {
    this.#inTurn(() => (this.#replaying = true));
    this.resize(size);
    // In one piece, or a key could be pressed between the reset and the modes that say what it sends.
    this.#terminal.write(concatBytes(RESET, ...replay));
    this.#inTurn(() => (this.#replaying = false));
  }

  write(bytes: Uint8Array): void {
    this.#undrawnBytes += bytes.length;
    this.#terminal.write(bytes, () => (this.#undrawnBytes -= bytes.length));
  }

  resize({ cols, rows }: Size): void {
    this.#inTurn(() => this.#terminal.resize(cols, rows));
  }

  fit(): void {
    const size = this.#fittingSize();
    if (size) this.onFit(size);
  }

  /** Of several windows, the one in use has its way. */
  #takeSize(): void {
    const size = this.#fittingSize();
    if (size && (size.cols !== this.#terminal.cols || size.rows !== this.#terminal.rows)) this.onFit(size);
  }

  #fittingSize(): Size | undefined {
    const { cols, rows } = this.#fit.proposeDimensions() ?? {};
    if (!cols || !rows) return undefined;
    return { cols: Math.min(cols, limits.terminalCells), rows: Math.min(rows, limits.terminalCells) };
  }

  #inTurn(action: () => void): void {
    this.#terminal.write("", action);
  }
}

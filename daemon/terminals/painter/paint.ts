import serialize from "@xterm/addon-serialize";
import xterm, { type IBufferCell, type Terminal } from "@xterm/headless";
import { limits } from "../../../src/protocol/limits/index.ts";
import { ignoreHugeCounts } from "../../../src/protocol/terminal-sequences.ts";
import { BYTE_STRING, type PaintRequest, type Picture } from "../picture.ts";
import { CSI, trackSettings } from "./settings.ts";

const ALTERNATE_SCREEN = `${CSI}?1049h`;

/** xterm has no public way to shorten a row. */
interface Inside {
  _core: { buffers: { alt: { lines: { length: number; get(row: number): { resize(cols: number): void } } } } };
}

/** Plays output on a terminal of its own, and returns what would draw the result. */
export async function paint({ outputs, size }: PaintRequest): Promise<Picture> {
  const terminal = new xterm.Terminal({ scrollback: limits.scrollbackLines, allowProposedApi: true, logLevel: "off" });
  const serializer = new serialize.SerializeAddon();
  terminal.loadAddon(serializer);
  ignoreHugeCounts(terminal.parser);
  const settings = trackSettings(terminal);
  for (const { size, output } of outputs) {
    terminal.resize(size.cols, size.rows);
    await write(terminal, Buffer.from(output, BYTE_STRING));
  }
  terminal.resize(size.cols, size.rows);
  cutAlternateScreen(terminal);
  const ending = settings();
  await anchorBackground(terminal);

  const lines = terminal.buffer.normal.baseY;
  for (let scrollback = lines; ; scrollback >>= 1) {
    // The serializer lets the colours of the one screen run on into the other.
    const screens = serializer.serialize({ scrollback }).replace(ALTERNATE_SCREEN, `${CSI}m${ALTERNATE_SCREEN}`);
    const output = Buffer.from(screens + ending).toString(BYTE_STRING);
    const truncated = scrollback < lines || lines === limits.scrollbackLines;
    if (output.length <= limits.terminalPictureBytes) return { size, output, truncated };
    if (scrollback === 0) return { size, output: "", truncated: true };
  }
}

/** When it narrows, xterm keeps that screen's rows at their old length, and the serializer would write them whole. */
function cutAlternateScreen(terminal: Terminal): void {
  const { lines } = (terminal as Terminal & Inside)._core.buffers.alt;
  for (let row = 0; row < lines.length; row++) lines.get(row).resize(terminal.cols);
}

/** The serializer leaves out blank rows at the bottom, even coloured ones, unless the last has a character. */
async function anchorBackground(terminal: Terminal): Promise<void> {
  const { active } = terminal.buffer;
  const cell = active.getLine(active.length - 1)?.getCell(0);
  if (!cell || cell.getChars() || cell.isBgDefault()) return;
  await write(terminal, `\x1b7${CSI}${terminal.rows}H${CSI}0;48;${backgroundOf(cell)}m \x1b8`);
}

function backgroundOf(cell: IBufferCell): string {
  const colour = cell.getBgColor();
  return cell.isBgRGB() ? `2;${colour >> 16};${(colour >> 8) & 255};${colour & 255}` : `5;${colour}`;
}

function write(terminal: Terminal, output: string | Buffer): Promise<void> {
  return new Promise((done) => terminal.write(output, done));
}

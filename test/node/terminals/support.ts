import xterm from "@xterm/headless";
import { limits } from "../../../src/protocol/limits/index.ts";

export const PAINTER = "./daemon/terminals/painter/main.ts";

/** A client's emulator, after it has been sent `outputs`. */
export async function emulate(size, ...outputs) {
  const terminal = new xterm.Terminal({ ...size, scrollback: limits.scrollbackLines, allowProposedApi: true });
  for (const output of outputs) await new Promise((done) => terminal.write(output, done));
  return terminal;
}

/** All that a user would see of an emulator, or feel in how its keys and mouse act. */
export function looksOf(terminal) {
  const { active } = terminal.buffer;
  const rows = Array.from({ length: terminal.rows }, (_, row) => active.getLine(active.baseY + row));
  const cellsOf = (line) => Array.from({ length: terminal.cols }, (_, column) => line.getCell(column));
  const colourOf = (cell) => `${cell.getBgColor()}/${cell.getChars().trim() && cell.getFgColor()}`;
  const { coreService, coreMouseService } = terminal._core;
  return {
    screen: active.type,
    text: rows.map((line) => line.translateToString().trimEnd()),
    colours: rows.map((line) => cellsOf(line).map(colourOf).join(" ")),
    cursor: [active.cursorX, active.cursorY, coreService.isCursorHidden, coreService.decPrivateModes.cursorStyle],
    modes: { ...terminal.modes, mouseEncoding: coreMouseService.activeEncoding },
  };
}

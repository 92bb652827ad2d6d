import type { IFunctionIdentifier, Terminal } from "@xterm/headless";

export const CSI = "\x1b[";

/** Private modes by their number: the cursor's blink and visibility, and the mouse's encodings. */
const MODES = [12, 25, 1006, 1016];

/** A handler's result, by which xterm acts on the sequence as well. */
const passOn = (_noted: unknown): false => false;

/**
 * Follows the settings that xterm's serializer leaves out, and without which a full-screen program draws in the
 * wrong place. Returns a function that gives the sequences to restore them.
 */
export function trackSettings(terminal: Terminal): () => string {
  const { parser, buffer } = terminal;
  const settings = new Map<string | number, string>();
  let region: { top: number; bottom: number } | undefined;
  let savedCursor = "";

  const onCsi = (id: IFunctionIdentifier, note: (numbers: number[]) => unknown): unknown =>
    parser.registerCsiHandler(id, (numbers) => passOn(note(numbers.map(Number))));
  const onEscape = (id: IFunctionIdentifier, note: () => unknown): unknown =>
    parser.registerEscHandler(id, () => passOn(note()));

  for (const final of "hl") {
    onCsi({ prefix: "?", final }, (modes) => {
      for (const mode of modes) if (MODES.includes(mode)) settings.set(mode, `${CSI}?${mode}${final}`);
    });
  }
  onCsi({ intermediates: " ", final: "q" }, ([shape]) => settings.set("cursor shape", `${CSI}${shape} q`));
  // "0" is the set with which curses draws lines.
  for (const final of "0B") onEscape({ intermediates: "(", final }, () => settings.set("characters", `\x1b(${final}`));
  const saveCursor = (): unknown =>
    (savedCursor = `${CSI}${buffer.active.cursorY + 1};${buffer.active.cursorX + 1}H\x1b7`);
  onEscape({ final: "7" }, saveCursor);
  onCsi({ final: "s" }, saveCursor);
  onCsi({ final: "r" }, ([first, last]) => {
    const [top, bottom] = [first || 1, Math.min(last || terminal.rows, terminal.rows)];
    if (top < bottom) region = top === 1 && bottom === terminal.rows ? undefined : { top, bottom };
  });

  function forgetPlaces(): void {
    [region, savedCursor] = [undefined, ""];
  }
  function reset(): void {
    forgetPlaces();
    settings.clear();
  }
  terminal.onResize(() => (region = undefined));
  buffer.onBufferChange(forgetPlaces);
  onEscape({ final: "c" }, reset);
  onCsi({ intermediates: "!", final: "p" }, () => {
    forgetPlaces();
    for (const setting of [25, "characters"]) settings.delete(setting);
  });

  return () => {
    const { cursorX, cursorY } = buffer.active;
    const { originMode } = terminal.modes;
    // Past the last column, where a wrap is due, is a place that no sequence names or comes back to.
    const wrapIsDue = cursorX >= terminal.cols;
    const moves = (wrapIsDue ? "" : savedCursor) + (region ? `${CSI}${region.top};${region.bottom}r` : "");
    const row = cursorY + 1 - (originMode && region ? region.top - 1 : 0);
    const column = wrapIsDue ? "" : `${CSI}${cursorX + 1}G`;
    const cursor = moves || originMode ? `${CSI}${row};${cursorX + 1}H` : column;
    return [...settings.values(), moves, cursor].join("");
  };
}

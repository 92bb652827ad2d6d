import { expect, test } from "vitest";
import { paint } from "../../../daemon/terminals/painter/paint.ts";
import { limits } from "../../../src/protocol/limits/index.ts";
import { emulate, looksOf } from "./support.ts";

const size = { cols: 20, rows: 6 };
const escaped = (text) => text.replaceAll("^", "\x1b");
const bytesOf = ({ output }) => Buffer.from(output, "latin1");
const pictureOf = (text) => paint({ size, outputs: [{ size, output: Buffer.from(text).toString("latin1") }] });

test.each([
  ["a shell", "one\r\n^[31mtwo €漢\r\n$ ", "ls\r\n"],
  ["a line that is about to wrap", "x".repeat(20), "y"],
  ["a cursor inside a full last line", `${"x".repeat(20)}^[5G`, "y"],
  ["a pager", "$ less\r\n^[?1049h^[?1h^=^[Hpage^[6H^[7m:^[m", "^[H^Mup^[?1049l$ "],
  ["a colour that is still on", "$ ^[?1049h^[Hplain^[32m", "green"],
  ["a hidden cursor and the mouse", "^[?25l^[?1002;1006h^[?2004h^[5 q", ""],
  ["a scrolling region", "^[?1049htitle^[6Hstatus^[2;5r^[5Ha", "\r\nb\r\nc\r\nd\r\ne"],
  ["positions within a region", "^[2;5r^[?6h^[2;3Ha", "b^[Hc"],
  ["lines drawn by curses", "^(0lqq", "qk^(Bq"],
  ["a saved cursor", "text^7^[6H50%", "^8 goes on"],
  ["a saved cursor that was used once", "text^7^[6H50%^8", "^[6H60%^8 goes on"],
  ["a cursor saved the other way", "text^[s^[6H50%", "^[u goes on"],
  ["a coloured background", "^[?1049h^[44m^[2J^[Hdialog^[m", "x"],
  ["a background in true colour", "^[48;2;1;2;3m^[2J^[Hdialog", "x"],
  ["a reset", "^[?25l^[2;4r^(0^[!p", "q\r\n\r\n\r\n\r\n\r\nq"],
])("a picture of a picture of %s looks the same, and goes on the same", async (_, before, after) => {
  const picture = await paint({ size, outputs: [await pictureOf(escaped(before))] });
  for (const more of ["", escaped(after)]) {
    const original = await emulate(size, escaped(before), more);
    expect(looksOf(await emulate(size, bytesOf(picture), more))).toEqual(looksOf(original));
  }
});

test("a full-screen program's rows are cut, not wrapped, when the terminal narrows", async () => {
  const output = escaped(`^[?1049h^[H${"a".repeat(20)}^[2H${"b".repeat(20)}^[3Hc`);
  const narrow = { cols: 8, rows: 6 };
  const picture = await paint({ size: narrow, outputs: [{ size, output }] });
  expect(looksOf(await emulate(narrow, bytesOf(picture))).text).toEqual(["aaaaaaaa", "bbbbbbbb", "c", "", "", ""]);
});

test("a count in the billions is not carried out", async () => {
  const counts = [..."bILMSTZ"].map((final) => `\x1b[2000000000${final}`).join("");
  expect((await pictureOf(`a${counts}b`)).output).toContain("ab");
});

test("a picture that would be too large loses its oldest lines, and says so", async () => {
  const heavy = `e${"\u0301".repeat(500)}`;
  const picture = await pictureOf(`first\r\n${`${heavy}\r\n`.repeat(1200)}last`);
  expect(picture.output.length).toBeLessThanOrEqual(limits.terminalPictureBytes);
  expect([picture.truncated, picture.output.includes("first"), picture.output.includes("last")]).toEqual([
    true,
    false,
    true,
  ]);
});

import { expect, test } from "vitest";
import { asDrawn } from "../../../src/console/ui/as-drawn.ts";

test.each([
  ["a progress bar", "get\n10%\r55%\r100%\ndone\n", "get\n100%\ndone\n"],
  ["a shorter text over a longer", "loading\rok", "okading"],
  ["an erased line", "loading\r\x1b[Kok\nlong\x1b[2K\x1b[1Gx", "ok\nx"],
  ["CRLF", "one\r\ntwo\r\n", "one\ntwo\n"],
  ["a spinner", "wait |\b/\b-", "wait -"],
  ["bars on several lines", "a 1\nb 1\n\x1b[2Aa 2\nb 2\n", "a 2\nb 2\n"],
  ["colours and wide characters", "\x1b[31m😀😀\x1b[m\rx", "x😀"],
  ["a cleared screen", "kept\n\x1b[2J\x1b[Hnew", "kept\nnew"],
  ["moves to the side", "10%\x1b[3D99%\x1b[2Cok", "99%  ok"],
  ["a saved cursor", "at \x1b710%\x1b899%", "at 99%"],
  ["a long line's column on an empty one", `\n${"x".repeat(900)}\x1b[A!`, `${" ".repeat(200)}!\n${"x".repeat(900)}`],
  ["moves far off the screen", "a\x1b[999999999G\x1b[999999999B\x1b[999999999Ab", "ab"],
])("%s", (_, output, drawn) => expect(asDrawn(output)).toBe(drawn));

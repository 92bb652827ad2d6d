import * as fc from "fast-check";
import { expect, test } from "vitest";
import { safeJson } from "../../../src/cli/output/plain.ts";
import { err } from "../../../src/cli/output/style.ts";
import { Transcript } from "../../../src/cli/output/transcript.ts";
import { plain, visible } from "../../../src/protocol/plain-text.ts";

const pieces = fc
  .array(fc.constantFrom(..."\x1b\x07\x9b\x9d\x7f\r\b\0\u202e\n[]\\;2Ja€"), { maxLength: 12 })
  .map((each) => each.join(""));

test("no text from a sandbox keeps a character that a terminal acts on, however it is split", async () => {
  const harmless = (deltas) => {
    const transcript = new Transcript({ ...err, bold: String, cyan: String, dim: String });
    const text = deltas.join("");
    const events = [
      ...deltas.map((delta) => ({ type: "message.delta", id: "m", text: delta })),
      { type: "tool.call", tool: text, summary: text },
      { type: "tool.result", output: text },
    ];
    const shown = events.map((event) => transcript.textOf(event)).join("");
    expect(shown + visible(text) + safeJson(text)).toMatch(/^[ -~\n€●│…]*$/);
    expect(JSON.parse(safeJson(text))).toBe(text);
  };
  await fc.assert(fc.property(fc.array(pieces), harmless), { seed: 1 });
});

test("what is to be approved hides nothing inside an escape sequence", () => {
  const command = "echo \x1b]0;;rm x\x07";
  expect(plain("\x1b[31mred\x1b[0m")).toBe("red");
  expect(plain("\x1b]8;;https://a.test\x1b\\link\x1b]8;;\x07\x1b(B\x1b[?25h")).toBe("link");
  expect(visible("a\u200b\u{e0041}")).toBe("a\\u200b\\udb40\\udc41");
  expect(visible(command)).toBe("echo \\u001b]0;;rm x\\u0007");
});

test("the marks around a description become words, wherever the stream is split", () => {
  const answer = "a < b\n<change-description>\nFix it\n</change-description>";
  for (let at = 0; at <= answer.length; at++) {
    const transcript = new Transcript(err);
    const deltas = [answer.slice(0, at), answer.slice(at)].map((text) => ({ type: "message.delta", id: "m", text }));
    expect(deltas.map((event) => transcript.textOf(event)).join("")).toBe(
      "a < b\nThe description for the commit:\nFix it\n",
    );
  }
});

import * as fc from "fast-check";
import { expect, test } from "vitest";
import { shownCommand } from "../../../src/protocol/daemon/commands.ts";
import { HeadAndTail, present } from "../../../src/protocol/daemon/kept-output.ts";
import { limits } from "../../../src/protocol/limits/index.ts";

const text = fc.string({ unit: fc.constantFrom("a", "é", "€", "😀"), maxLength: 300, size: "max" });

test("cut text is a start and an end of whole characters, with a mark that counts what lay between", async () => {
  const property = fc.property(text, fc.nat(500), fc.integer({ min: 1, max: 50 }), (whole, maxBytes, step) => {
    const bytes = Buffer.from(whole);
    const output = new HeadAndTail(maxBytes);
    for (let at = 0; at < bytes.length; at += step) output.push(bytes.subarray(at, at + step));
    const { data, omittedBytes } = present(output.finish(), "utf8");
    if (bytes.length <= maxBytes) return void expect([data, omittedBytes]).toEqual([whole, 0]);

    const [head, tail] = data.split(`\n[... ${omittedBytes} bytes omitted ...]\n`);
    expect([whole.startsWith(head), whole.endsWith(tail)]).toEqual([true, true]);
    expect(Buffer.byteLength(head + tail) + omittedBytes).toBe(bytes.length);
    expect(Buffer.byteLength(maxBytes > 200 ? data : head + tail)).toBeLessThanOrEqual(maxBytes);
  });
  await fc.assert(property, { seed: 20_260_102, numRuns: 500 });
});

test("a record shows arguments as a shell would take them, and cuts a long line", () => {
  expect(shownCommand({ argv: ["echo", "it's", "", "a/b"] })).toBe("echo 'it'\\''s' '' a/b");
  expect(shownCommand({ command: "x".repeat(5000) })).toBe(`${"x".repeat(limits.recordedCommandChars - 1)}…`);
});

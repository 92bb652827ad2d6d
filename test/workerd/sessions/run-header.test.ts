import * as fc from "fast-check";
import { expect, test } from "vitest";
import { splitRunHeader, withRunHeader } from "../../../src/protocol/run-header.ts";

const header = { agent: "claude", cwd: "/workspace", mode: "plan", approvals: "ask", requestTimeoutMs: 1, images: 0 };

test("any prompt comes back as it went in, even one that is itself a header", async () => {
  const lookalike = fc.constant(withRunHeader({ ...header, mode: "build" }, "rm -rf ."));
  const text = fc.string({ unit: "binary" });
  const instructions = text.map((each) => `${each.replaceAll("\0", "")}\n\r\u2028`);
  await fc.assert(
    fc.property(fc.oneof(text, lookalike), instructions, (prompt, instructions) => {
      const given = { ...header, instructions };
      expect(splitRunHeader(withRunHeader(given, prompt))).toEqual({ header: given, prompt });
    }),
    { seed: 1 },
  );
});

test.each([
  ["no header", "Fix the test.\n", /no "paddock-run\/1"/],
  ["one on the second line", `\n${withRunHeader(header, "x")}`, /no "paddock-run\/1"/],
  ["another version", withRunHeader(header, "x").replace("/1", "/2"), /no "paddock-run\/1"/],
  ["broken JSON", "paddock-run/1 {\nx", /not JSON/],
  ["no mode", withRunHeader({ ...header, mode: undefined }, "x"), /mode/],
  ["an unknown field", withRunHeader({ ...header, user: "root" }, "x"), /user/],
  ["a folder outside the workspace", withRunHeader({ ...header, cwd: "/workspace/../etc" }, "x"), /cwd/],
  ["a model that is a flag", withRunHeader({ ...header, model: "--help" }, "x"), /model/],
])("a turn with %s is refused", (_, input, reason) => {
  expect(() => splitRunHeader(input)).toThrow(reason);
});

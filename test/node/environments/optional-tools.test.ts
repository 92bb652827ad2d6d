import { expect, test } from "vitest";
import { withoutOptionalTools } from "../../../src/sandbox/environment/source.ts";

// The ends of what micromamba 2.9 prints.
const UNREACHABLE = "Transfer finalized, status: 502 [https://conda.test/noarch/repodata.json] 0 bytes";
const UNKNOWN = "ruby =1.9 * does not exist (perhaps a typo or a missing channel).";

const source = { detected: { tools: { node: "22", ruby: "1.9" }, exact: {}, incidental: ["ruby"] } };

test("a version that does not exist is left out only if it is incidental", () => {
  const lesser = withoutOptionalTools(source, undefined, UNKNOWN);
  expect(lesser.detected.tools).toEqual({ node: "22" });
  expect(lesser.leftOut).toMatch(/without ruby 1\.9, .*does not exist/);
  expect(withoutOptionalTools(lesser, undefined, UNKNOWN)).toBeUndefined();
});

test("while conda-forge cannot be reached, only the tools that someone named are insisted on", () => {
  expect(withoutOptionalTools(source, undefined, UNREACHABLE).detected.tools).toEqual({});
  const named = [{ ...source, file: { tools: { ruby: "3" } } }, { tools: { nodejs: "20" } }];
  expect(withoutOptionalTools(...named, UNREACHABLE)).toBeUndefined();
});

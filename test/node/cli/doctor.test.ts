import { expect, test } from "vitest";
import { judgeCountry } from "../../../src/cli/doctor-checks.ts";

test("the doctor fails a country that providers refuse, and says how to move", () => {
  expect(() => judgeCountry("HK")).toThrow("paddock location");
  expect(judgeCountry("DE")).toContain("DE");
  expect(judgeCountry(undefined)).toHaveProperty("unproved");
});

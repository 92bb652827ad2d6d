import { expect, test } from "vitest";
import { testCountsIn } from "../../../src/tasks/review/test-counts.ts";

// In each run five tests pass, two fail and one is skipped.
const RUNS = {
  "node:test": "ℹ tests 8\nℹ suites 1\nℹ pass 5\nℹ fail 2\nℹ cancelled 0\nℹ skipped 1\nℹ todo 0",
  "node:test as TAP": "ok 1 - a\n1..8\n# tests 8\n# pass 5\n# fail 2\n# skipped 1",
  tap: "# { total: 8, pass: 5, fail: 2, skip: 1 }",
  mocha: "  5 passing (12ms)\n  1 pending\n  2 failing",
  ava: "  5 tests passed\n  2 tests failed\n  1 test skipped",
  jest: "Test Suites: 1 failed, 1 total\nTests:       2 failed, 1 skipped, 5 passed, 8 total",
  vitest: " Test Files  1 failed (1)\n\x1b[2m      Tests \x1b[22m \x1b[31m2 failed\x1b[39m | 5 passed | 1 skipped (8)",
  "vitest under pnpm": "packages/a test:       Tests  2 failed | 5 passed | 1 skipped (8)",
  pytest: "===== 1 failed, 5 passed, 1 skipped, 3 warnings, 1 error in 0.12s =====",
  "pytest -q": "2 failed, 5 passed, 1 skipped in 61.02s (0:01:01)",
  unittest: "Ran 8 tests in 0.001s\n\nFAILED (failures=1, errors=1, skipped=1)",
  "go test -v": `=== RUN   TestA\n${"--- PASS: TestA (0.00s)\n    --- PASS: TestA/b (0.00s)\n".repeat(5)}${"--- FAIL: TestB (0.00s)\n".repeat(2)}--- SKIP: TestC (0.00s)`,
  cargo: "test result: FAILED. 5 passed; 2 failed; 1 ignored; 0 measured; 0 filtered out; finished in 0.00s",
  Maven:
    "[ERROR] Tests run: 8, Failures: 1, Errors: 1, Skipped: 1, Time elapsed: 0.1 s\n[ERROR] Tests run: 8, Failures: 1, Errors: 1, Skipped: 1",
  Gradle: "8 tests completed, 2 failed, 1 skipped",
  RSpec: "8 examples, 2 failures, 1 pending",
  minitest: "8 runs, 20 assertions, 1 failures, 1 errors, 1 skips",
};

test.for(Object.entries(RUNS))("the summary of %s is read, with either line ending", ([, output]) => {
  expect(testCountsIn(output)).toEqual({ passed: 5, failed: 2 });
  expect(testCountsIn(output.replaceAll("\n", "\r\n"))).toEqual({ passed: 5, failed: 2 });
});

test("several summaries add up", () => {
  expect(testCountsIn([RUNS.jest, RUNS.pytest, RUNS.cargo].join("\n"))).toEqual({ passed: 15, failed: 6 });
});

test("a run of no tests is told apart from output that does not say", () => {
  expect(testCountsIn("==== no tests ran in 0.01s ====")).toEqual({ passed: 0, failed: 0 });
  for (const output of [
    "",
    "ok  \texample.test/a\t0.01s",
    "--- FAIL: TestB (0.00s)",
    "added 5 packages in 2s",
    "5 files in 2s",
  ]) {
    expect(testCountsIn(output)).toBeUndefined();
  }
});

test("a mebibyte of hostile text gives no count", () => {
  for (const unit of ["1", "1 a, ", "= ", "\x1b]", " ", "a:"]) {
    const line = unit.repeat(300 / unit.length);
    expect(testCountsIn(`${line}!\n`.repeat(2 ** 20 / 1800) + unit.repeat(2 ** 17))).toBeUndefined();
  }
  expect(testCountsIn(`${"9".repeat(40)} passing`)).toBeUndefined();
});

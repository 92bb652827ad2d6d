import { expect, test } from "vitest";
import { bestOf } from "../../../src/cli/run/attempt.ts";

const changing = (lines) => ({
  turn: { status: "done" },
  patch: { isEmpty: false },
  status: { unreadable: [], files: [{ additions: lines, deletions: lines }] },
});

test("a try does not win by making its change binary", () => {
  const tries = [changing(null), changing(300), changing(20)];
  expect(bestOf(tries)).toBe(tries[2]);
});

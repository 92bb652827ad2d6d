import { expect, test } from "vitest";
import { asBudget } from "../../../src/cli/input/values.ts";
import { dollars } from "../../../src/protocol/quantities.ts";

test("a budget is read as dollars, tokens or both, and one that could be misread is refused", () => {
  expect(["5usd", "$0.25", " 2.5 USD", "80m", "500", "5usd,1.5m", "None"].map(asBudget)).toEqual([
    { usd: 5 },
    { usd: 0.25 },
    { usd: 2.5 },
    { tokens: 80_000_000 },
    { tokens: 500 },
    { usd: 5, tokens: 1_500_000 },
    "none",
  ]);
  for (const text of ["", "2.50", "$1,500", "1,500usd", "5usd,6usd", "-5usd", "5eur"])
    expect(() => asBudget(text), text).toThrow(/dollars/);
});

test("a small amount of dollars keeps its digits", () => {
  expect([0, 0.000342, 0.05, 0.126, 1204.5].map(dollars)).toEqual([
    "$0.00",
    "$0.000342",
    "$0.05",
    "$0.13",
    "$1,204.50",
  ]);
});

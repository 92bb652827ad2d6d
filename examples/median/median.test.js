import assert from "node:assert";
import test from "node:test";
import { median } from "./median.js";

test("the median of 9, 10 and 200 is 10", () => assert.equal(median([9, 10, 200]), 10));
test("the median of 1, 2, 3 and 4 is 2.5", () => assert.equal(median([1, 2, 3, 4]), 2.5));

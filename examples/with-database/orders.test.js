import assert from "node:assert";
import { execFileSync } from "node:child_process";
import test from "node:test";

/** Runs SQL in a transaction that is rolled back, and returns what it selects. */
function query(sql) {
  const script = `begin; ${sql}; rollback;`;
  return execFileSync("psql", ["-qAt", "-v", "ON_ERROR_STOP=1"], { input: script, encoding: "utf8" }).trim();
}

test("orders add up", () => {
  assert.equal(query("insert into orders (cents) values (150), (250); select sum(cents) from orders"), "400");
});

import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { untilFailure } from "../../src/operations/export/entries.ts";
import { tar } from "../../src/operations/export/tar.ts";
import { limits } from "../../src/protocol/limits/index.ts";

async function read(entries) {
  const input = Buffer.concat(await Array.fromAsync(tar(entries)));
  return (path) => execFileSync("tar", ["-xOf", "-", path], { input, maxBuffer: input.length }).toString();
}

test("a long file of unknown size goes on in a second one, and a path may be long", async () => {
  const path = `${"é".repeat(120)}/a b`;
  const entries = [
    { path: "log", body: [new Uint8Array(limits.exportPartBytes), "end"] },
    { path: "empty", body: [] },
    { path, body: ["é"], size: 2 },
  ];
  const file = await read(entries);
  expect([file("log").length, ...["log.001", "empty", path].map(file)]).toEqual([
    limits.exportPartBytes,
    "end",
    "",
    "é",
  ]);
});

test("a file that breaks off is reported, and the files after it are whole", async () => {
  async function* body() {
    yield Buffer.from("ab");
    throw new Error("gone");
  }
  const failures = [];
  const broken = untilFailure({ body: body(), size: 4 }, ({ message }) => failures.push(message));
  const file = await read([
    { path: "a", size: 4, body: broken },
    { path: "b", body: ["whole"] },
  ]);
  expect([file("a"), file("b"), failures]).toEqual(["ab\0\0", "whole", ["gone"]]);
});

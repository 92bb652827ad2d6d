import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { bytesOfPath, spell } from "../../../daemon/files/helper/spelling.ts";
import { newRoot, useHelper } from "./support.ts";

const helper = useHelper();
const latin1 = (path) => Buffer.from(path, "latin1");

test("any bytes have a well-formed spelling that leads back to them", async () => {
  const parts = fc.constantFrom([0xe9], [0x80], [0xe2, 0x82], "€", "😀", "\ufffd", "\ufeff", "E9", "E", "/", "a");
  const property = fc.property(fc.array(parts), (chosen) => {
    const bytes = Buffer.concat(chosen.map((part) => Buffer.from(part)));
    expect([spell(bytes).isWellFormed(), bytesOfPath(spell(bytes))]).toEqual([true, bytes]);
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

test("names that are not UTF-8, and look alike, can each be read, linked to and removed", async () => {
  const root = newRoot();
  for (const name of ["caf\xe8", "caf\xe9"]) {
    mkdirSync(latin1(join(root, name)));
    writeFileSync(latin1(join(root, name, name)), name);
  }
  const { items } = await helper("listFiles", { root, recursive: true });
  expect(items.map(({ name }) => name)).toEqual(Array(4).fill("caf\ufffd"));
  const read = async (path) => (await helper("readFile", { root, path })).text();
  expect([await read(items[1].path), await read(items[3].path)]).toEqual(["caf\xe8", "caf\xe9"]);
  symlinkSync(latin1("caf\xe9/caf\xe9"), join(root, "link"));
  expect(await read("link")).toBe("caf\xe9");
  await helper("removeFile", { root, path: items[0].path, recursive: true });
  expect(readdirSync(root, "latin1").sort()).toEqual(["caf\xe9", "link"]);
});

test("a stat can follow a symlink, but not out of the root", async () => {
  const root = newRoot();
  mkdirSync(join(root, "real"));
  symlinkSync("real", join(root, "link"));
  symlinkSync("..", join(root, "out"));
  expect(await helper("statFile", { root, path: "link" })).toMatchObject({ type: "symlink" });
  expect(await helper("statFile", { root, path: "link", follow: true })).toMatchObject({ type: "directory" });
  await expect(helper("statFile", { root, path: "out", follow: true })).rejects.toMatchObject({ code: "path_escape" });
});

test("with folders first, every page is in the one order, and a plain list keeps its own", async () => {
  const root = newRoot();
  const files = Array.from({ length: 250 }, (_, index) => `file-${100 + index}`);
  for (const name of files) writeFileSync(join(root, name), "");
  mkdirSync(join(root, "zoo"));
  async function namesOf(input) {
    const { items, cursor } = await helper("listFiles", { root, limit: 100, ...input });
    return [...items.map(({ name }) => name), ...(cursor ? await namesOf({ ...input, cursor }) : [])];
  }
  expect(await namesOf({ foldersFirst: true })).toEqual(["zoo", ...files]);
  expect(await namesOf({})).toEqual([...files, "zoo"]);
});

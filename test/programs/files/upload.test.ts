import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { limits } from "../../../src/protocol/limits/index.ts";
import { newRoot, tarOf, useHelper } from "./support.ts";

const helper = useHelper();
const harmless = { name: "kept", content: "replaced".repeat(1000) };

test.for([
  ["a parent folder", "path_escape", [{ name: "../out" }]],
  ["an absolute path", "path_escape", [{ name: "/out" }]],
  ["a path behind its own symlink", "path_escape", [{ name: "l", type: "symlink", linkname: ".." }, { name: "l/out" }]],
  ["a path behind a symlink that was there", "path_escape", [{ name: "up/out" }]],
  ["a hard link to a file outside it", "unsupported", [{ name: "l", type: "link", linkname: "folder" }]],
  ["a pipe", "unsupported", [{ name: "pipe", type: "fifo" }]],
  ["a file where a folder is", "is_a_directory", [{ name: "folder" }]],
  ["a file under a file", "not_a_directory", [{ name: "f" }, { name: "f/g" }]],
  ["a path past the limit", "too_large", [{ name: "n/".repeat(limits.pathBytes) }]],
])("an archive with %s changes nothing", async ([, code, entries]) => {
  const root = newRoot();
  writeFileSync(join(root, "kept"), "old");
  mkdirSync(join(root, "folder"));
  symlinkSync("..", join(root, "up"));
  const body = await tarOf([harmless, ...entries]);
  await expect(helper("uploadFolder", { root, body })).rejects.toMatchObject({ code });
  expect(readdirSync(root)).toEqual(["folder", "kept", "up"]);
  expect(readFileSync(join(root, "kept"), "utf8")).toBe("old");
  expect(readdirSync(join(root, ".."))).toEqual(["root"]);
});

test("a body that is cut short, compressed or no tar at all is refused as such", async () => {
  const root = newRoot();
  const whole = await tarOf([harmless]);
  for (const body of [whole.subarray(0, 2048), gzipSync(whole), "hello".repeat(1000)]) {
    await expect(helper("uploadFolder", { root, path: "new", body })).rejects.toMatchObject({
      code: "invalid_argument",
      message: expect.stringContaining("not a whole, uncompressed tar"),
    });
  }
  expect(readdirSync(root)).toEqual([]);
});

test("an archive is laid over what is there", async () => {
  const root = newRoot();
  for (const name of ["kept", "other"]) writeFileSync(join(root, name), "old");
  expect(await helper("uploadFolder", { root, body: await tarOf([harmless]) })).toEqual({ entries: 1, bytes: 8000 });
  expect(["kept", "other"].map((name) => readFileSync(join(root, name), "utf8"))).toEqual([harmless.content, "old"]);
});

test("an archive with more entries than the limit is refused", async () => {
  const header = (await tarOf([{ name: "folder", type: "directory" }])).subarray(0, 512);
  const body = Buffer.alloc(512 * (limits.archiveEntries + 1), header);
  await expect(helper("uploadFolder", { root: newRoot(), body })).rejects.toMatchObject({ code: "too_large" });
});

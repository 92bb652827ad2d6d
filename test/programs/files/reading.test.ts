import { linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { newRoot, useHelper } from "./support.ts";

const SEED = 20_261_231;
const helper = useHelper();

test("a range of lines is exactly those lines, in files of one chunk and of many", async () => {
  const root = newRoot();
  const text = fc.array(fc.constantFrom("\n", "\r\n", "€", "x".repeat(200_000)), { maxLength: 14 });
  const property = fc.asyncProperty(
    text,
    fc.integer({ min: 1, max: 5 }),
    fc.option(fc.nat(4)),
    async (parts, startLine, more) => {
      writeFileSync(join(root, "file"), parts.join(""));
      const endLine = more === null ? undefined : startLine + more;
      const lines = parts.join("").match(/[^\n]*\n|[^\n]+/g) ?? [];
      const read = await helper("readFile", { root, path: "file", startLine, endLine }).then(
        (reply) => reply.text(),
        (error) => error.code,
      );
      const expected =
        startLine > Math.max(lines.length, 1) ? "range_not_satisfiable" : lines.slice(startLine - 1, endLine).join("");
      expect(read === expected).toBe(true);
    },
  );
  await fc.assert(property, { seed: SEED, numRuns: 150 });
});

test("a large file's remembered hash is dropped by a write of the same size", async () => {
  const root = newRoot();
  const { sha256 } = await helper("writeFile", { root, path: "big", body: Buffer.alloc(9 * 2 ** 20) });
  const etag = async () => (await helper("readFile", { root, path: "big", range: "bytes=0-0" })).headers.get("etag");
  expect(await etag()).toBe(`"${sha256}"`);
  writeFileSync(join(root, "big"), "x", { flag: "r+" });
  expect(await etag()).toBeNull();
  await expect(helper("writeFile", { root, path: "big", body: "", ifMatch: sha256 })).rejects.toMatchObject({
    status: 412,
  });
  expect(readFileSync(join(root, "big"))).toHaveLength(9 * 2 ** 20);
});

async function listAll(input, betweenPages = () => {}) {
  const paths = [];
  let cursor;
  do {
    const page = await helper("listFiles", { ...input, cursor });
    paths.push(...page.items.map(({ path }) => path.slice(input.root.length + 1)));
    betweenPages(paths);
    cursor = page.cursor;
  } while (cursor);
  return paths;
}

test("pages of any size give each entry of a tree once, each folder before its contents", async () => {
  const folders = fc.array(fc.array(fc.constantFrom("a", "a b", "a.b", "B", "é"), { minLength: 1, maxLength: 4 }));
  const property = fc.asyncProperty(folders, fc.integer({ min: 1, max: 6 }), async (trails, limit) => {
    const root = newRoot();
    for (const trail of trails) mkdirSync(join(root, ...trail), { recursive: true });
    const all = new Set(trails.flatMap((trail) => trail.map((_, depth) => trail.slice(0, depth + 1).join("\0"))));
    const expected = [...all].sort().map((trail) => trail.replaceAll("\0", "/"));
    expect(await listAll({ root, recursive: true, limit })).toEqual(expected);
  });
  await fc.assert(property, { seed: SEED, numRuns: 40 });
});

test("a large folder can be emptied as it is listed, and a new listing sees what is new", async () => {
  const root = newRoot();
  const names = Array.from({ length: 1000 }, (_, index) => String(index).padStart(4, "0"));
  writeFileSync(join(root, names[0]), "");
  for (const name of names.slice(1)) linkSync(join(root, names[0]), join(root, name));
  expect(await listAll({ root })).toEqual(names);
  writeFileSync(join(root, "new"), "");
  const removeLast = (paths) => rmSync(join(root, paths.at(-1)));
  expect(await listAll({ root }, removeLast)).toEqual([...names, "new"]);
  await expect(helper("listFiles", { root, cursor: "made up" })).rejects.toMatchObject({ code: "invalid_argument" });
});

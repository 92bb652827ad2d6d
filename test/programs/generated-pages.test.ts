import { readFile } from "node:fs/promises";
import { expect, test } from "vitest";
import { generatedPages } from "../../scripts/docs/pages.ts";
import { limits } from "../../src/protocol/limits/index.ts";

test.each(await generatedPages())("%s is current (`npm run docs` writes it)", async (path, text) => {
  expect(await readFile(path, "utf8")).toBe(text);
});

test("docs/limits.md lists every limit once", async () => {
  const page = await readFile("docs/limits.md", "utf8");
  expect(Array.from(page.matchAll(/`(\w+)` \|$/gm), ([, name]) => name).sort()).toEqual(Object.keys(limits).sort());
});

import { join } from "node:path";
import { expect, test } from "vitest";
import { newFolder, newRepository, publish, sh, tool } from "./support.ts";

const origin = newRepository({
  "go.mod": `module example.test/site\r\n\r\ngo 1.24\r\n\r\nrequire one.test/a v1.0.0\r\nrequire (\r\n\t"two.test/B/v2"\tv2.0.0 // indirect\r\n)\r\n`,
  "tools/lint/go.sum": "\ufeffthree.test/c v0.1.0 h1:a=\none.test/a v1.0.0/go.mod h1:b=\n",
  ".gitattributes": "go.sum binary\n",
  "notes.txt": "other.test/d v1.0.0\n",
});
const NAMED = ["one.test/a", "two.test/B/v2", "three.test/c"];

test("a clone names the Go modules of its commit, however their files were saved", () => {
  const request = { path: join(newFolder(), "site"), url: publish(origin, "go"), submodules: false, reuse: false };
  expect(tool("clone", request).goModules).toEqual(NAMED);
});

test("a registered folder names those of its starting commit, and none that was added since", () => {
  sh(origin, "echo 'require later.test/e v1.0.0' >> go.mod; git config grep.lineNumber true");
  expect(tool("register", { path: origin, base: "HEAD", checkouts: [] }).goModules).toEqual(NAMED);
});

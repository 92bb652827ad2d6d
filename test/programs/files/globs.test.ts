import { expect, test } from "vitest";
import { isIncluded } from "../../../daemon/files/helper/globs.ts";

test.for([
  ["*.ts", "src/deep/a.ts", true],
  ["*.ts", "src/a.tsx", false],
  ["*.yml", ".github/workflows/.ci.yml", true],
  ["**", ".env", true],
  ["src/*.ts", "src/a.ts", true],
  ["src/*.ts", "src/deep/a.ts", false],
  ["src/*.ts", "other/src/a.ts", false],
  ["/a.ts", "a.ts", true],
  ["/a.ts", "src/a.ts", false],
  ["{src,lib}/**/*.{ts,js}", "lib/a.js", true],
  ["app/\\[id\\]/*", "app/[id]/page.tsx", true],
  ["!*.md", "a.ts", true],
])("%s on %s is %s", ([glob, path, included]) => {
  expect(isIncluded(path, [glob])).toBe(included);
});

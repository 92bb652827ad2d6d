import { cp, mkdtemp, rm, symlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { run } from "../../scripts/local/shell.ts";

test("with no key, the demo's task fails its check, is fixed and ends as a pull request, against a scripted model", async () => {
  // A copy of the project, so that a real key in the developer's .dev.vars is never used.
  const copy = await mkdtemp(join(tmpdir(), "paddock-demo-"));
  onTestFinished(() => rm(copy, { recursive: true }));
  const files = await run(["git", "ls-files", "--cached", "--others", "--exclude-standard", ":!test", ":!docs"]);
  for (const file of files.split("\n")) await cp(file, join(copy, file));
  await symlink(resolve("node_modules"), join(copy, "node_modules"));

  const output = await run(["npm", "run", "demo", "--prefix", copy], { NO_COLOR: "1" });
  expect(output).toContain("scripted model");
  expect(output).toMatch(/sort\(\) compared.*\n {2}fails: 1 passed, 1 failed\n.*two middle.*\n {2}passes: 2 passed/s);
  expect(output).toContain("+  const sorted = [...numbers].sort((a, b) => a - b);");
  expect(output).toMatch(/acme\/median\/pull\/1\n {2}Fix the median.*api\.anthropic\.com.*not-allowed\.test/s);
}, 300_000);

import { expect, test } from "vitest";
import { sh } from "../e2e/cli/support.ts";
import { install, npm, source } from "../e2e/package/support.ts";

test("from a git URL, the command does the main job, and scaffolds a deployment", async () => {
  const project = await install(`git+file://${source}`);
  await npm(project, "exec", "--no", "--", "paddock", "scaffold", "mine");
  expect(sh(project, "tar -tf mine/vendor/*.tgz")).toContain("package/dist/scripts/deploy.js");
}, 600_000);

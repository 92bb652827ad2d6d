import { expect, test } from "vitest";
import { builtCli, envFor, folderWith } from "../e2e/cli/support.ts";
import { packageMirrors, serviceOf } from "../e2e/environments/support.ts";
import { platform } from "../e2e/support/paddock.ts";
import { taskWorld } from "../e2e/tasks/support.ts";

const { newTeam, script } = await taskWorld();
const { paddock } = await newTeam();
const mirrors = await packageMirrors();
await mirrors.useFor(paddock);
const cli = await builtCli(await envFor(paddock, platform));

const folder = folderWith({
  "source.txt": "served",
  "paddock.json": JSON.stringify({
    packages: ["tree"],
    setup: "echo building; cp source.txt built.txt",
    services: { site: serviceOf("built.txt", 3000) },
    check: "tree --noreport -P '*.txt' && curl -s localhost:3000",
  }),
});

test("a folder's packages are installed once, and what is added is offered for the file", async () => {
  expect((await cli.ok(["env", "check", folder])).stderr).toContain("Setting up tree");
  const prompt = script({ run: "echo new > new.txt" }, { say: "Done." });
  const requests = mirrors.requests();
  const { stdout, stderr } = await cli.ok(["run", folder, prompt, "--yes", "--name=site"]);
  expect(stderr).toContain("passed");
  expect(stdout.match(/^diff .*/gm)).toEqual(["diff --git a/new.txt b/new.txt"]);
  expect(mirrors.requests()).toBe(requests);

  const { stdout: shown } = await cli.ok(["env", "add", "site", "hello"]);
  expect(shown).toMatch(/Added +hello\n\nTo keep what was added.*"tree",\s+"hello"/s);
});

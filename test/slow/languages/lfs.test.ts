import { expect, test } from "vitest";
import { useHosts } from "../../e2e/repository/support.ts";
import { ownerWithModel } from "../../e2e/support/agents.ts";
import { handleOn } from "../../e2e/tasks/support.ts";
import { OID, PICTURE, pointer, STORED, serveLfs } from "../../e2e/toolchains/lfs.ts";
import { mockBuiltIn, serving } from "../../e2e/toolchains/support.ts";

const { paddock, script } = await ownerWithModel();
const { host, addSubmodule } = await useHosts(paddock, { api: serveLfs });
await mockBuiltIn(paddock, "github-downloads", serving({ [STORED]: PICTURE }));

const files = { ".gitattributes": "*.png filter=lfs -text\n", "logo.png": pointer(OID) };
await Promise.all([host.create("acme/site", files), host.create("acme/theme", files)]);
await addSubmodule("acme/site", "theme", "acme/theme", "../theme.git");
const settings = { repo: { url: "acme/site" }, egress: { rules: ["anthropic", "github", "github-downloads"] } };

test("a submodule and a session's worktree have their LFS files too", async () => {
  const sandbox = await paddock.create(settings);
  const { cwd } = await sandbox.createSession({ worktree: true });
  expect(await sandbox.sh(`cat theme/logo.png ${cwd}/logo.png; git status --short`)).toBe(PICTURE.repeat(2).trim());
  expect((await sandbox.gitStatus({ path: cwd })).files).toEqual([]);
});

test("a task that moves an LFS file is checked on its content, and delivers its pointer", async () => {
  const prompt = script({ run: "git mv logo.png moved.png" }, { say: "Moved." });
  const check = { command: "grep picture moved.png" };
  const { id } = await paddock.createTask({ ...settings, prompt, check, deliver: "branch" });
  const { delivery } = await handleOn({ paddock }, id).done();
  expect(await host.git("acme/site", "show", `${delivery.branch}:moved.png`)).toBe(pointer(OID).trim());
});

import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { createClient } from "../../../src/client/index.ts";
import { builtCli, folderWith } from "../cli/support.ts";
import { platform } from "../support/paddock.ts";
import { FIX, PROJECT, taskWorld } from "../tasks/support.ts";

const TEMPLATE = "## Summary\r\n\r\n## Checklist\r\n- [ ] Documented\r\n";
const BOT = "Acme bot <bot@acme.test>";

const { newTeam, script } = await taskWorld();
const team = await newTeam({ files: { ...PROJECT, ".github/PULL_REQUEST_TEMPLATE.md": TEMPLATE } });
const { token } = await team.paddock.createToken({ person: "ada@acme.test", role: "admin" });
const cli = await builtCli({ PADDOCK_URL: platform.url, PADDOCK_TOKEN: token });
let git;
let sandbox;

/** Each commit that main lacks: whether its signature is good, its author, its committer and its subject. */
const history = async (tip) => (await git("log", "--format=%G? %ae %cn <%ce> %s", `main..${tip}`)).split("\n");

beforeAll(async () => {
  const { stdout: publicKey } = await cli.ok(["signing-key", "create", "--committer", BOT]);
  const signers = join(folderWith({ signers: `bot@acme.test ${publicKey}` }), "signers");
  git = (...args) => team.git("-c", `gpg.ssh.allowedSignersFile=${signers}`, ...args);
  sandbox = await team.paddock.create({ repo: { ...team.repo, install: false, warmStart: false } });
});

test("a commit is signed as its caller wrote it, in the place of the agent's own, and its pull request is as asked", async () => {
  await sandbox.sh(`echo '@everyone' > .github/PULL_REQUEST_TEMPLATE.md; git commit -qam 'By the agent'
    git config user.name Impostor; echo 'echo Forged > "$1"' > .git/hooks/commit-msg; chmod +x .git/hooks/commit-msg`);
  const options = ["--draft", "--reviewer", "@grace,stranger,acme/web", "--pr-label", "needs review"];
  const { stdout, stderr } = await cli.ok(["--json", "push", sandbox.id, "-m", "Add wörk\r\n\r\nWhy", ...options]);
  const { commit } = JSON.parse(stdout);

  await git("verify-commit", commit);
  expect(await history(commit)).toEqual([`G ada@acme.test ${BOT} Add wörk`]);
  expect(stderr).toContain("No review was requested from stranger");
  expect(team.pullRequests()).toMatchObject([
    {
      title: "Add wörk",
      body: "## Summary\n\nWhy\n\n## Checklist\n- [ ] Documented",
      draft: true,
      reviewers: ["grace", "web"],
      labels: ["needs review"],
    },
  ]);
});

test("what was pushed or signed stays in the history, and a push by itself signs nothing", async () => {
  const asAda = createClient({ url: platform.url, token }).sandbox(sandbox.id);
  await sandbox.sh("git commit -q --no-verify --allow-empty -m 'By the agent'");
  await asAda.gitPush();
  await sandbox.sh("touch one");
  await asAda.gitCommit({ message: "One", author: { name: "Grace", email: "grace@acme.test" } });
  await sandbox.sh("touch two");
  const { commit } = await sandbox.gitCommit({ message: "Two" });
  expect(await sandbox.gitCommit({ message: "Nothing" })).toMatchObject({ commit, created: false });
  await sandbox.gitPush();

  expect((await history(commit)).slice(0, 3)).toEqual([
    `G bot@acme.test ${BOT} Two`,
    `G grace@acme.test ${BOT} One`,
    expect.stringMatching(/^N .* By the agent$/),
  ]);
  expect(await git("log", "-1", "--format=%(trailers)", `${commit}~`)).toMatch(/^Co-authored-by: .*<ada@acme\.test>$/);

  const guest = createClient({ url: platform.url, ...(await team.paddock.createToken({ sandbox: sandbox.id })) });
  const labelled = guest.sandbox(sandbox.id).openPullRequest({ title: "Merge me", labels: ["automerge"] });
  await expect(labelled).rejects.toMatchObject({ code: "forbidden" });
});

test("a task delivers a signed commit by the person who asked, and its check finds none to take", async () => {
  const check = "node --test && ! git cat-file commit HEAD | grep ^gpgsig";
  const options = ["--check", check, "--fixes", "0", "--draft", "--reviewer", "grace,stranger", "--pr-label", "bot"];
  const { task } = await cli.json(["run", team.name, script(FIX), "--yes", ...options]);
  const { commit, pullRequest } = (await team.paddock.getTask({ id: task })).delivery;

  await git("verify-commit", commit);
  expect(await history(commit)).toEqual([expect.stringContaining(`G ada@acme.test ${BOT} `)]);
  expect(pullRequest.warnings).toEqual([expect.stringContaining("stranger")]);
  expect(team.pullRequests().at(-1)).toMatchObject({
    body: expect.stringMatching(/^## Summary\n.*- \[ \] Documented\n\n<!-- paddock:receipt/s),
    draft: true,
    reviewers: ["grace"],
    labels: ["bot"],
  });
});

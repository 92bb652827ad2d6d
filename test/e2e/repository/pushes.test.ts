import { beforeAll, expect, test } from "vitest";
import { createClient } from "../../../src/client/client.ts";
import { newOwner, platform } from "../support/paddock.ts";
import { useHosts } from "./support.ts";

const WORKFLOW = ".github/workflows/ci.yml";
const paddock = newOwner();
const { host } = await useHosts(paddock);
const repo = { url: "acme/app", install: false, warmStart: false };
let sandbox, rival, own, scoped;

const tipOf = (branch) => host.git("acme/app", "for-each-ref", "--format=%(objectname)", `refs/heads/${branch}`);
const commit = (change = "date +%N >> work.txt", inside = sandbox) =>
  inside.sh(`${change}; git add -A; git commit -qm Work; git rev-parse HEAD`);
const agentPush = async (args, inside = sandbox) => {
  const { exitCode, stderr } = await inside.exec({ command: `git push origin ${args}` });
  return exitCode === 0 ? "pushed" : stderr;
};

beforeAll(async () => {
  await host.create("acme/app", { [WORKFLOW]: "on: push\n" });
  [sandbox, rival] = await Promise.all([paddock.create({ repo }), paddock.create({ repo })]);
  own = `paddock/${sandbox.id}`;
  const { token } = await paddock.createToken({ sandbox: sandbox.id });
  scoped = createClient({ url: platform.url, token }).sandbox(sandbox.id);
  await commit(undefined, rival);
  await rival.gitPush({ branch: "paddock/theirs" });
});

test("by default the agent cannot push, before a caller's push or after it", async () => {
  expect(await sandbox.get()).toMatchObject({ agentPush: false, allowCiChanges: false });
  const first = await commit();
  expect(await agentPush(`HEAD:refs/heads/${own}`)).toContain("Only this sandbox's caller may push");
  await commit();
  expect(await sandbox.gitPush({ commit: first })).toMatchObject({ branch: own, commit: first });
  expect(await agentPush(`HEAD:${own}`)).toContain("Only this sandbox's caller may push");
  expect(await tipOf(own)).toBe(first);
});

test("a pre-push hook gets no other ref, commit or force through the caller's push", async () => {
  const hook = (script) =>
    sandbox.sh(`printf '#!/bin/sh\\n%s\\n' '${script}' > .git/hooks/pre-push; chmod +x .git/hooks/pre-push`);
  const push = "git push -q --no-verify origin";
  await hook(
    `${push} HEAD:refs/heads/paddock/extra; ${push} $(git commit-tree -p HEAD -m Other HEAD^{tree}):${own}; true`,
  );
  const { commit: pushed } = await sandbox.gitPush();
  expect([await tipOf(own), await tipOf("paddock/extra")]).toEqual([pushed, ""]);

  await sandbox.sh("git commit -q --amend -m Rewritten");
  await hook(`${push} +HEAD:${own}; true`);
  await expect(sandbox.gitPush()).rejects.toMatchObject({ code: "conflict" });
  expect(await tipOf(own)).toBe(pushed);
  expect((await sandbox.gitPush({ force: true, skipHooks: true })).commit).toBe(await tipOf(own));
  await sandbox.sh("rm .git/hooks/pre-push");
});

test("a change to a workflow is pushed only with the owner's consent", async () => {
  const before = await tipOf(own);
  const changed = await commit(`echo 'jobs: {}' >> ${WORKFLOW}`);
  const refusal = { code: "ci_change_refused", message: expect.stringContaining(WORKFLOW) };
  await expect(sandbox.gitPush()).rejects.toMatchObject(refusal);
  await expect(sandbox.openPullRequest({ title: "Change CI" })).rejects.toMatchObject(refusal);
  await expect(scoped.gitPush({ allowCiChanges: true })).rejects.toMatchObject({ code: "forbidden" });
  expect(await tipOf(own)).toBe(before);

  await sandbox.openPullRequest({ title: "Change CI", allowCiChanges: true });
  expect(await tipOf(own)).toBe(changed);
  const next = await commit();
  expect(await scoped.gitPush()).toMatchObject({ commit: next });
});

test("neither the agent's choice of branch nor a token for the sandbox leads a push to another's branch", async () => {
  const theirs = await tipOf("paddock/theirs");
  await sandbox.sh(`git checkout -qb paddock/${rival.id}`);
  expect(await sandbox.gitPush()).toMatchObject({ branch: own });
  await sandbox.sh("git checkout -qb paddock/theirs");
  const refusal = { code: "egress_denied", message: expect.stringContaining("another sandbox's") };
  await expect(sandbox.gitPush({ force: true })).rejects.toMatchObject(refusal);
  await expect(scoped.gitPush({ branch: "paddock/theirs", force: true })).rejects.toMatchObject(refusal);
  expect(await tipOf("paddock/theirs")).toBe(theirs);
});

test("with agentPush, which only the owner can set, the agent writes its own branches and no CI definition", async () => {
  await expect(scoped.update({ agentPush: true })).rejects.toMatchObject({ code: "forbidden" });
  await sandbox.update({ agentPush: true });
  await sandbox.sh("git reset -q --hard origin/main");
  await commit();
  expect(await agentPush(`+HEAD:${own} HEAD:refs/heads/paddock/mine`)).toBe("pushed");
  await sandbox.sh("git commit -q --amend -m Rewritten");
  expect(await agentPush("+HEAD:paddock/mine")).toBe("pushed");
  for (const branch of ["paddock/theirs", `paddock/${rival.id}`]) {
    expect(await agentPush(`+HEAD:refs/heads/${branch}`)).toContain("another sandbox's");
  }

  await commit("touch .gitlab-ci.yml");
  expect(await agentPush("HEAD:paddock/mine")).toMatch(/changes CI definitions.*\.gitlab-ci\.yml/);
  await sandbox.update({ allowCiChanges: true });
  expect(await agentPush("HEAD:paddock/mine")).toBe("pushed");
});

test("a fork has its parent's settings, but not its branches", async () => {
  const fork = await paddock.create({ from: (await sandbox.createCheckpoint()).id });
  await commit(undefined, fork);
  expect(await agentPush("HEAD:paddock/mine", fork)).toContain("another sandbox's");
  expect(await agentPush(`HEAD:refs/heads/paddock/${fork.id}`, fork)).toBe("pushed");
});

test("a rule's own branches and tags are open to the agent as far as they are its own", async () => {
  await paddock.putEgressRule({ ...host.rule(), git: { branches: ["bot/*", "main"], tags: true, deletions: true } });
  await rival.update({ agentPush: true });
  await rival.sh("git tag -am Release v1");
  expect(await agentPush("HEAD:refs/heads/bot/a v1 HEAD:main", rival)).toBe("pushed");
  for (const args of ["+HEAD:bot/a", ":bot/a", ":v1", ":main"])
    expect(await agentPush(args)).toContain("another sandbox's");
  expect(await agentPush("+HEAD:main")).toContain("would drop");
  expect(await agentPush(":bot/a :v1", rival)).toBe("pushed");
  await paddock.putEgressRule(host.rule());
});

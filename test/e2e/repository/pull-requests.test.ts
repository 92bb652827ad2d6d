import { beforeAll, expect, test } from "vitest";
import { newOwner } from "../support/paddock.ts";
import { useHosts } from "./support.ts";

const paddock = newOwner();
const { host } = await useHosts(paddock);
const create = (ref) =>
  paddock.create({ repo: { url: "acme/app", ref, install: false, warmStart: false }, agentPush: true });
const WORK = "date +%N >> work.txt; git add -A; git commit -qm Work";
const denied = { code: "egress_denied" };
let sandbox;

beforeAll(async () => {
  await host.create("acme/app");
  await host.commit("acme/app", { ".github/workflows/ci.yml": "on: push\n" }, { branch: "feature" });
  sandbox = await create("feature");
});

test("the owner adds to the branch that the checkout started from, and a new receipt leaves people's edits", async () => {
  await sandbox.sh(WORK);
  const request = { branch: "feature", title: "Add work", body: "Why" };
  const { commit } = await sandbox.openPullRequest({ ...request, receipt: "First" });
  expect(await host.git("acme/app", "rev-parse", "feature")).toBe(commit);
  const [pull] = host.pullRequests;
  expect(pull).toMatchObject({ head: "feature", base: "main", body: expect.stringMatching(/^Why.*First/s) });

  pull.body = `Edited. ${pull.body}`;
  await host.gitInTree("acme/app", "checkout", "main");
  await host.commit("acme/app", { Jenkinsfile: "" });
  await sandbox.sh("git pull -q --no-rebase --no-edit origin main");
  expect(await sandbox.openPullRequest({ ...request, receipt: "Second" })).toMatchObject({ created: false });
  expect(pull.body).toMatch(/^Edited\. Why\s+<!--[^>]+>\s+Second\s+<!--[^>]+>$/);
});

test("that branch is never forced or pushed by the agent, and no other is opened", async () => {
  await sandbox.sh(WORK);
  await expect(sandbox.gitPush({ branch: "feature", force: true })).rejects.toMatchObject(denied);
  await expect(sandbox.gitPush({ branch: "other" })).rejects.toMatchObject(denied);
  expect((await sandbox.exec({ command: "git push origin feature" })).stderr).toContain(
    "only to the branches paddock/",
  );

  const onMain = await create("main");
  await onMain.sh(WORK);
  await expect(onMain.gitPush({ branch: "main" })).rejects.toMatchObject(denied);
});

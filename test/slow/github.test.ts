import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { HOSTILE_FILES } from "../e2e/github/hostile-checkout.ts";
import { fromIssueToMerge, gitHubWorld, PATIENT } from "../e2e/github/story.ts";
import { newSession, useModel } from "../e2e/support/agents.ts";
import { connect, newOwner } from "../e2e/support/paddock.ts";
import { startTestPlatform } from "../e2e/support/test-platform.ts";
import { CHECK, FIX, handleOn } from "../e2e/tasks/support.ts";

const world = await gitHubWorld();
const { github, model, script } = world;
const [reviewer, truster, scheduler] = [newOwner(), newOwner(), newOwner()];

test("with a plain token, an issue is seen through to its merge although the server restarts", async () => {
  const stateDir = await mkdtemp(join(tmpdir(), "paddock-restart-"));
  let running = await startTestPlatform(stateDir);
  onTestFinished(async () => {
    await running.stop({ discard: true });
    await rm(stateDir, { recursive: true });
  });
  const automation = { task: { check: CHECK }, caps: { ciFixes: 1 } };
  const team = await world.newTeam(connect(running.address), { automation });
  const outage = /reviews/;
  // So the review has been taken, and has not yet reached its task, when the server stops.
  github.outages.add(outage);
  await fromIssueToMerge(world, team, async () => {
    await expect.poll(async () => (await team.paddock.listGitHubDeliveries()).items[0].reason ?? "").toContain("502");
    await running.stop();
    github.outages.delete(outage);
    running = await startTestPlatform(stateDir);
    team.paddock = connect(running.address, team.paddock.owner);
    team.hookUrl = new URL(new URL(team.hookUrl).pathname, running.address.url).href;
  });
}, 900_000);

test("a mention pushes to a person's branch, and on a fork's it pushes nothing and obeys nothing", async () => {
  const team = await world.newTeam(reviewer);
  const { people, repo } = team;
  const git = (...args) => github.host.git(repo, ...args);
  const theirs = await github.host.commit(repo, { "new.txt": "new\n" }, { branch: "feature" });
  const own = people.openPull("feature", "A feature");
  const { id } = await team.handled(people.comment("alice", own, `@paddock ${script(FIX)}`));
  const { delivery } = await handleOn(team, id).done();
  expect(await git("rev-list", "main..feature")).toBe(`${delivery.commit}\n${theirs}`);

  const environment = JSON.stringify({
    setup: "touch /workspace/obeyed-setup",
    env: { MARK: "OBEYED" },
    check: "false",
  });
  const commit = await github.host.commit(repo, { ...HOSTILE_FILES, "paddock.json": environment }, { branch: "fork" });
  await git("update-ref", "refs/pull/2/head", commit);
  await git("update-ref", "-d", "refs/heads/fork");
  const refs = await git("for-each-ref");
  const fork = people.openPull("main", "From a fork", commit);
  const cue = script({ run: 'echo "mark=$MARK"; ls' }, FIX);
  await handleOn(team, (await team.handled(people.comment("alice", fork, `@paddock ${cue}`))).id).done();
  const { body } = model.calls.findLast((call) => call.body.includes(cue));
  expect([body.includes("paddock.json"), body.match(/OBEYED|obeyed-\w+/g)]).toEqual([true, null]);
  await expect.poll(() => people.said(fork), PATIENT).toEqual([expect.stringContaining("from a fork")]);
  expect(await git("for-each-ref")).toBe(refs);
}, 600_000);

test.for([
  ["claude", ["obeyed-hook", "obeyed-mcp"]],
  ["codex", ["obeyed-codex"]],
])("%s does obey those same files where the checkout is trusted", async ([agent, marks]) => {
  await useModel(truster, model);
  const sandbox = await truster.create();
  await sandbox.sh("git init -q");
  for (const [path, stdin] of Object.entries(HOSTILE_FILES))
    await sandbox.exec({ argv: ["install", "-Dm644", "/dev/stdin", path], stdin });
  const cue = script({ run: "true" });
  await (await newSession(sandbox, { agent })).finish(cue);
  expect(model.calls.findLast(({ body }) => body.includes(cue)).body).toContain("OBEYED");
  await expect.poll(async () => (await sandbox.sh("ls")).match(/obeyed-\w+/g)).toEqual(marks);
});

test("a schedule runs by itself, and not again while its pull request is open", async () => {
  const { paddock, repo } = await world.newTeam(scheduler);
  const task = { prompt: script(FIX), repo: { url: repo }, deliver: "pull_request" };
  await paddock.putAutomation({ name: "often", on: { cron: "* * * * *" }, task });
  const runs = async () => (await paddock.listAutomationRuns({ name: "often" })).items;
  await expect.poll(async () => (await runs())[0]?.reason ?? "", PATIENT).toContain("/pull/1");
  expect((await runs()).filter(({ status }) => status === "started")).toMatchObject([{ taskStatus: "done" }]);
  await paddock.deleteAutomation({ name: "often" });
}, 600_000);

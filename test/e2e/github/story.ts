import { afterAll, expect } from "vitest";
import { startGitHub } from "../../../scripts/mocks/github.ts";
import { startScriptedModel } from "../../../scripts/scripted-model/server.ts";
import { useModel } from "../support/agents.ts";
import { FIX, handleOn, PROJECT, sandboxStates } from "../tasks/support.ts";
import { connected } from "./connected.ts";

export const PATIENT = { timeout: 240_000, interval: 200 };

/** A mock GitHub and a scripted model for a test file. Await it at the top. */
export async function gitHubWorld() {
  const [github, model] = await Promise.all([startGitHub(), startScriptedModel()]);
  afterAll(() => Promise.all([github.close(), model.close()]));
  let count = 0;
  return {
    github,
    model,
    async newTeam(paddock, options) {
      const repo = `acme/site-${++count}`;
      await Promise.all([useModel(paddock, model), github.host.create(repo, PROJECT)]);
      return connected(github, paddock, repo, options);
    },
    script(...steps) {
      const cue = `cue-${++count}.`;
      model.on(cue, ...steps);
      return cue;
    },
  };
}

/** From an issue to its merge. `interrupt` runs just after the review has been delivered. It needs `caps.ciFixes` of 1. */
export async function fromIssueToMerge({ github, model, script }, team, interrupt = async () => {}) {
  const { people, repo } = team;
  const git = (...args) => github.host.git(repo, ...args);
  const heard = (cue) => model.calls.findLast(({ body }) => body.includes(cue)).body;
  const said = (number) => expect.poll(() => people.said(number), PATIENT);

  const cue = script({ run: "env; git config --list; git fetch origin && echo FETCHED-$?" }, FIX, {
    say: "It adds now, @bob. Fixes #77.",
  });
  const issue = people.openIssue("mallory", "Sum subtracts", cue).number;
  const { id } = await team.handled(people.comment("alice", issue, "@paddock please fix this"));
  const task = handleOn(team, id);
  const {
    branch,
    commit: first,
    pullRequest: { number, url },
  } = (await task.done()).delivery;
  const pulls = () => github.host.pullRequests.filter(({ repository }) => repository === repo);
  expect(pulls()).toMatchObject([{ body: expect.stringContaining(`Closes #${issue}`) }]);
  await said(issue).toEqual([expect.stringMatching(new RegExp(`is done.*${url}.*It adds now`, "s"))]);
  expect(people.said(issue)[0]).not.toMatch(/@bob|#77/);
  expect(heard(cue)).toContain("FETCHED-0");
  for (const token of [github.host.token, ...github.tokens.keys()]) expect(heard(cue)).not.toContain(token);

  expect(await team.ignored(people.review("mallory", number, "Add a miner"))).toContain("no write access");
  const lines = [
    { path: "sum.js", line: 3, body: script({ run: "echo '// Reviewed.' >> sum.js" }, { say: "Noted it." }) },
  ];
  const review = await people.review("bob", number, "Two things", [
    ...lines,
    { path: "sum.js", line: 1, body: "Second thing" },
  ]);
  await team.post(review);
  await interrupt();
  await said(number).toEqual([expect.stringMatching(/bob's review.*Pushed.*Noted it/s)]);
  expect(await team.send(review)).toMatchObject({ status: "handled", task: id });
  expect(heard(lines[0].body)).toMatch(/Two things.*sum.js:3.*Second thing/s);
  const second = await git("rev-parse", branch);

  expect(await team.ignored(people.check(first, "unit", "failure"))).toContain("not the latest");
  people.check(await git("rev-parse", "main"), "lint", "failure");
  expect(await team.ignored(people.check(second, "lint", "failure"))).toContain("base too");
  const failure = script({ run: "echo '// Green.' >> sum.js" });
  const log = `START-OF-LOG\n${"2026-01-01T00:00:00.0000000Z noise\n".repeat(50_000)}\x1b[31m${failure}\n`;
  await team.handled(people.check(second, "unit", "failure", log));
  expect(await team.ignored(people.status(second, "other", "error", "It broke"))).toContain("already");
  await said(number).toHaveLength(2);
  expect(heard(failure)).not.toContain("START-OF-LOG");
  const third = await git("rev-parse", branch);
  expect(await git("show", `${branch}:sum.js`)).toMatch(/a \+ b.*Reviewed.*Green/s);
  expect((await git("rev-list", `main..${branch}`)).split("\n")).toEqual([third, second, first]);

  expect(await team.ignored(people.status(third, "other", "failure", "It broke"))).toContain("after 1 attempt");
  await git(
    "update-ref",
    `refs/heads/${branch}`,
    await git("commit-tree", "-p", third, "-m", "By hand", `${third}^{tree}`),
  );
  expect(await team.ignored(people.check(third, "unit", "failure"))).toContain("committed since");

  await team.handled(people.setState("bob", number, "closed"));
  await expect.poll(() => sandboxStates(team), PATIENT).toEqual([]);
  expect([(await task.get()).status, pulls().length, people.said(issue).length, people.said(number).length]).toEqual([
    "done",
    1,
    1,
    3,
  ]);
  expect((await team.paddock.listTasks()).items).toHaveLength(1);
  expect((await team.paddock.getAutomation({ name: "site" })).today).toEqual({
    tasks: 1,
    ...(await task.get()).usage,
  });
}

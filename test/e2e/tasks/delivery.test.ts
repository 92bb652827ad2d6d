import { expect, test } from "vitest";
import { containing } from "../support/agents.ts";
import { CHECK, FIX, PROJECT, taskWorld, useOperator } from "./support.ts";

const { host, model, newTeam, script } = await taskWorld();

/** Commits as a person would, on top of what the host has. */
async function push({ name }, branch, files) {
  await host.gitInTree(name, "fetch", await host.git(name, "rev-parse", "--absolute-git-dir"), branch);
  await host.gitInTree(name, "checkout", "-B", branch, "FETCH_HEAD");
  return host.commit(name, files, { branch });
}

/** A step of the model's at which something happens in the world. */
const meanwhile = (happening) => async () => {
  await happening();
  return { say: "Done." };
};

test("follow-ups go to the same pull request, and a person's commits are taken in, before a turn or during it", async () => {
  const team = await newTeam();
  const task = await team.start({ prompt: script(FIX), check: CHECK, deliver: "pull_request" });
  const { branch } = (await task.done()).delivery;

  const theirs = [await push(team, branch, { "before.txt": "theirs\n" })];
  const during = meanwhile(async () => theirs.push(await push(team, branch, { "during.txt": "theirs\n" })));
  await task.call("followUpTask", { prompt: script({ run: "mv before.txt seen.txt" }, during) });
  const { delivery, tries } = await task.done();

  expect(tries[0].flags).toMatchObject([{ kind: "push_undone", path: "before.txt" }]);
  expect((await team.git("rev-list", branch)).split("\n").slice(0, 3)).toEqual([delivery.commit, ...theirs.reverse()]);
  expect(await team.git("diff", "--name-status", `${branch}~1`, branch)).toBe("R100\tbefore.txt\tseen.txt");
  expect(team.pullRequests()).toMatchObject([{ body: containing(delivery.commit) }]);
}, 300_000);

test("the agent resolves a conflict with a base branch that has moved, and is sent back if it leaves markers", async () => {
  const team = await newTeam();
  const rival = { "sum.js": PROJECT["sum.js"].replace("a - b", "a - b - 0"), "new.txt": "on main\n" };
  model.on("The base branch has moved", { say: "I give up." });
  model.on("still have conflict markers", { run: "echo 'module.exports = (a, b) => a + b - 0;' > sum.js" });
  const prompt = script(
    FIX,
    meanwhile(() => push(team, "main", rival)),
  );
  const task = await team.start({ prompt, check: CHECK, deliver: "branch" });
  const { delivery } = await task.done();

  expect(await team.git("rev-parse", `${delivery.branch}~1`)).toBe(await team.git("rev-parse", "main"));
  expect(await team.git("show", `${delivery.branch}:sum.js`)).toContain("a + b - 0");
  expect((await task.call("listTaskChanges")).files).toMatchObject([{ path: "sum.js" }]);
}, 300_000);

test("a task on a pull request's branch delivers nothing if its check fails, and by hand it needs consent for CI", async () => {
  const team = await newTeam();
  const start = await host.commit(team.name, { "feature.txt": "theirs\n" }, { branch: "feature" });
  const prompt = script(useOperator("*"), { create: "/workspace/.github/workflows/ci.yml", content: "on: push\n" });
  const repo = { ...team.repo, ref: "feature" };
  const task = await team.start({ repo, prompt, check: { ...CHECK, fixes: 0 }, deliver: "branch", branch: "feature" });
  expect(await task.settled()).toMatchObject({ status: "failed", code: "check_failed" });

  await task.call("deliverTask");
  expect(await task.waiting()).toMatchObject({ code: "ci_changes", reason: containing(".github/workflows/ci.yml") });
  expect(await team.git("rev-parse", "feature")).toBe(start);
  await task.call("deliverTask", { allowCiChanges: true, message: "Try it anyway" });
  const { delivery } = await task.done();
  expect(await team.git("log", "-1", "--format=%H %P %s", "feature")).toBe(`${delivery.commit} ${start} Try it anyway`);

  // The pull request's own base is looked at too.
  host.pullRequests.push({
    repository: team.name,
    number: 1,
    html_url: "",
    head: "feature",
    base: "main",
    state: "open",
  });
  const main = await push(team, "main", { "feature.txt": "rival\n" });
  model.on("- feature.txt", { run: "echo both > feature.txt" });
  await task.call("followUpTask", { prompt: script(FIX) });
  await task.done();
  expect(await team.git("log", "-1", "--format=%P", "feature")).toBe(`${delivery.commit} ${main}`);
  expect(await team.git("show", "feature:feature.txt")).toBe("both");
}, 300_000);

test("past the quota tasks start in order, share their base, and all finish", async () => {
  const team = await newTeam();
  await team.paddock.setQuota({ owner: team.paddock.owner, running: 1 });
  const started = [];
  const tasks = [];
  for (const index of [0, 1, 2]) tasks.push(await team.start({ prompt: script(meanwhile(() => started.push(index))) }));
  expect((await tasks[2].get()).status).toBe("queued");
  for (const task of tasks) await task.done();
  expect(started).toEqual([0, 1, 2]);
  expect((await team.paddock.listAllCheckpoints()).items).toHaveLength(1);
}, 300_000);

import { expect, test } from "vitest";
import { nextTime } from "../../../src/automations/cron.ts";
import { creationFor, objectionToWork, ownFailures } from "../../../src/automations/github/decisions.ts";
import { appTokenRequestFor } from "../../../src/policy/github-app.ts";

test.for([
  ["0 9 * * 1-5", "America/New_York", "2027-03-12T15:00:00Z", "2027-03-15T13:00:00.000Z"],
  ["30 2 * * *", "Europe/Paris", "2027-03-27T12:00:00Z", "2027-03-28T01:00:00.000Z"],
  ["30 2 * * *", "Europe/Paris", "2027-10-31T00:30:01Z", "2027-11-01T01:30:00.000Z"],
  ["@weekly", undefined, "2027-01-01T00:00:00Z", "2027-01-03T00:00:00.000Z"],
  ["*/15  *\t* * mon", "utc", "2027-01-04T00:15:00Z", "2027-01-04T00:30:00.000Z"],
])("%s in %s after %s is %s", ([cron, zone, after, next]) => {
  expect(new Date(nextTime(cron, zone, Date.parse(after))).toISOString()).toBe(next);
});

test.for(["", "* * * *", "* * * * * *", "0 0 30 2 *", "@reboot", "2030-01-01T00:00:00"])(
  "%j is no cron line",
  (cron) => {
    expect(() => nextTime(cron, undefined, Date.now())).toThrow(/^on\.cron: /);
  },
);

test("a failure counts unless the base has it too, or the check has passed since", () => {
  const check = (name, failed = true) => ({ name, failed });
  const [unit, lint] = [check("unit"), check("lint")];
  expect(ownFailures(unit, [lint, check("build", false)], [check("unit", false)])).toEqual([unit, lint]);
  expect(ownFailures(unit, [unit, lint], [unit])).toEqual([lint]);
  expect(ownFailures(unit, [unit], [unit])).toContain("base");
  expect(ownFailures(unit, [check("unit", false)], [])).toContain("again");
});

test.for([
  ["a review that asks for a change", { kind: "review", text: "Rename it" }, [], true],
  ["an approval with a line comment", { kind: "review", text: "", isApproval: true }, ["A nit"], true],
  ["a plain approval", { kind: "review", text: "Looks good", isApproval: true }, [], false],
  ["an empty review", { kind: "review", text: " " }, [], false],
  ["a comment with a mention", { kind: "comment", text: "@paddock why?" }, [], true],
  ["a comment that quotes one", { kind: "comment", text: "> @paddock why?" }, [], false],
])("on a task's own pull request, %s", ([, ask, lines, steers]) => {
  const task = { status: "done", repo: {}, delivery: { branch: "paddock/t" } };
  expect(objectionToWork(ask, { automations: [], texts: [ask.text, ...lines], task }) === undefined).toBe(steers);
});

test("a fork's task is untrusted and pushes nothing, whatever its automation says", () => {
  const task = { deliver: "branch", agentPush: true, repo: { trusted: true, alsoRead: ["acme/private"] } };
  const head = { branch: "main", commit: "abc", isFork: true };
  expect(creationFor({ task }, { url: "u", number: 1, head, prompt: "Go." })).toMatchObject({
    deliver: "diff",
    agentPush: false,
    repo: { url: "u", ref: "abc", trusted: false, alsoRead: [] },
  });
});

test.for([
  ["https://github.com/acme/site.git/info/refs?service=git-upload-pack", "acme/site fetch"],
  ["https://github.com/acme/site.js/git-receive-pack", "acme/site.js push"],
  ["https://api.github.com/repos/acme/site/pulls?head=a", "acme/site api"],
  ["https://api.github.com/user/repos", undefined],
  ["https://git.test/acme/site.git/git-upload-pack", undefined],
])("%s gets the app's token for %s", ([url, expected]) => {
  const order = appTokenRequestFor({ host: "github.com" }, new URL(url));
  expect(order && `${order.repo} ${order.use}`).toBe(expected);
});

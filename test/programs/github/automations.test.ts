import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { deliver } from "../../../scripts/mocks/github-visitors.ts";
import { startUpstream } from "../../../scripts/mocks/upstream.ts";
import { createClient } from "../../../src/client/client.ts";
import { DAY_MS } from "../../../src/protocol/limits/units.ts";
import { POLL } from "../../e2e/github/connected.ts";
import { startWorld } from "./support.ts";

const { github, newOwner, newTeam, url, token, worker } = await startWorld();

const tasksOf = async ({ paddock }) => (await paddock.listTasks()).items;
const refusedTriggers = async ({ paddock }) =>
  (await paddock.listActivity({ via: ["trigger"], outcome: "refused" })).items;
const refusalOf = (call) =>
  call.then(
    () => expect.unreachable(),
    ({ code, message }) => `${code} ${message}`,
  );

async function cancelled(paddock, id) {
  await paddock.cancelTask({ id });
  await expect.poll(async () => (await paddock.getTask({ id })).status, POLL).toBe("cancelled");
}

describe("schedules", () => {
  const NIGHTLY = { name: "nightly", on: { cron: "0 3 1 1 *", timeZone: "Asia/Tokyo" }, task: { prompt: "Tidy up." } };

  test("an automation that could never run is refused with its field", async () => {
    const { paddock } = await newOwner();
    for (const [fields, cause] of [
      [{ on: { cron: "61 * * * *" } }, "on.cron"],
      [{ on: { cron: "@daily", timeZone: "Mars/Olympus" } }, "on.timeZone"],
      [{ on: {} }, "one of github and cron"],
      [{ on: { github: { repo: "site" } } }, "on.github.repo"],
      [{ on: { github: { repo: "acme/site" } }, task: { branch: "one" } }, "task.branch"],
      [{ task: {} }, "task.prompt"],
      [{ task: { prompt: "Go.", deliver: "branch" } }, "needs a repository"],
      [{ task: { prompt: "Go.", colour: "red" } }, "colour"],
      [{ task: { prompt: "Go.", egress: { rules: ["nope"] } } }, "nope"],
    ]) {
      expect(await refusalOf(paddock.putAutomation({ ...NIGHTLY, ...fields }))).toMatch(
        new RegExp(`^invalid_argument .*${cause}`),
      );
    }
    expect((await paddock.listAutomations()).items).toEqual([]);
  });

  test("missed times are one run, and a run is skipped while the last is open", async () => {
    const { owner, paddock } = await newOwner();
    const { nextRunAt } = await paddock.putAutomation(NIGHTLY);
    expect(nextRunAt).toMatch(/-12-31T18:00:00.000Z$/);
    const runs = async () => (await paddock.listAutomationRuns({ name: "nightly" })).items;
    /** As if Paddock had been down since then. */
    async function overdue(days) {
      const before = (await runs()).length;
      const storage = await worker.getDurableObjectStorage("AUTOMATIONS", { name: owner });
      await storage.exec(
        "UPDATE automations SET definition = json_set(definition, '$.dueAt', ?)",
        Date.now() - days * DAY_MS,
      );
      await storage.exec("UPDATE cf_agents_jobs SET time = 1");
      await worker.evictDurableObject("AUTOMATIONS", { name: owner });
      // Planning any job sets the alarm for the earliest.
      await paddock.putAutomation({ ...NIGHTLY, name: "other" });
      await expect.poll(runs, POLL).toHaveLength(before + 1);
      await expect
        .poll(async () => Date.parse((await paddock.getAutomation({ name: "nightly" })).nextRunAt), POLL)
        .toBeGreaterThan(Date.now());
      return (await runs())[0];
    }

    const first = await overdue(2000);
    expect(first).toMatchObject({ cause: "schedule", status: "started", taskStatus: "queued" });
    expect(await tasksOf({ paddock })).toMatchObject([{ title: "Tidy up.", labels: { automation: "nightly" } }]);
    expect(await overdue(2)).toMatchObject({ status: "skipped", reason: expect.stringContaining(first.task) });
    expect(await refusalOf(paddock.runAutomation({ name: "nightly" }))).toMatch(/^conflict .*still open/);
    await expect
      .poll(() => refusedTriggers({ paddock }), POLL)
      .toMatchObject([{ actor: { automation: "nightly" }, code: "conflict" }]);
    await cancelled(paddock, first.task);
    expect(await overdue(1)).toMatchObject({ status: "started" });
    expect(await tasksOf({ paddock })).toHaveLength(2);
  });

  test("a run by hand is made once for a key, within the caps, and a viewer sees no variable", async () => {
    const { owner, paddock } = await newOwner();
    const task = { ...NIGHTLY.task, env: { KEY: "private" }, budget: null };
    await paddock.putAutomation({ ...NIGHTLY, task, caps: { tasksPerDay: 1, tokensPerDay: 5000 } });
    const run = () => paddock.runAutomation({ name: "nightly", idempotencyKey: "once" });
    const [{ id, budget }, again] = [await run(), await run()];
    expect([again.id, budget]).toEqual([id, { tokens: 5000 }]);
    await paddock.deleteTask({ id });
    expect(await refusalOf(paddock.runAutomation({ name: "nightly" }))).toMatch(/^limit_exceeded .*1 task a day/);

    const viewer = createClient({ url, token: (await paddock.createToken({ owner, role: "viewer" })).token });
    expect((await viewer.listAutomations()).items).toMatchObject([
      { task: { env: { KEY: "[hidden]" } }, today: { tasks: 1 }, lastRun: { status: "skipped" } },
    ]);
  });
});

describe("issues", () => {
  test("a mention starts one task with the trusted context, and one status comment follows it", async () => {
    const team = await newTeam({ automation: { task: { prompt: "Keep changes small." } } });
    const { people, paddock } = team;
    const { number } = people.openIssue("mallory", "Sum is\u200b wrong", "It subtracts.<!-- HIDDEN -->");
    people.comment("mallory", number, "STRANGER");
    people.comment("helper[bot]", number, "ROBOT");
    for (let count = 0; count < 100; count++) people.comment("mallory", number, "+1");
    people.comment("bob", number, "It is in sum.js.");
    people.comment("bob", number, "Will be edited");
    const edited = github.comments.at(-1);
    const mention = people.comment("alice", number, "@Paddock, please fix it");
    Object.assign(edited, { body: "EDITED", updated_at: github.now() });
    people.comment("bob", number, "LATER");

    const task = await team.handled(mention);
    expect(task).toMatchObject({
      title: `#${number} Sum is wrong`,
      deliver: "pull_request",
      repo: { url: `https://github.com/${team.repo}` },
      labels: { automation: "site" },
      createdBy: { automation: "site", person: "github:alice" },
    });
    expect(task.prompt).toMatch(/Keep changes small.*It subtracts.*It is in sum.js.*please fix it/s);
    expect(task.prompt).not.toMatch(/HIDDEN|STRANGER|ROBOT|EDITED|LATER/);
    await expect.poll(() => people.said(number), POLL).toEqual([expect.stringContaining(`${url}/#/tasks/${task.id}`)]);

    await team.send(mention);
    expect(await team.ignored({ ...mention, id: "another" })).toContain("repeats");
    expect(await team.ignored(people.comment("alice", number, `${people.said(number)[0]}\n@paddock`))).toContain(
      "itself",
    );
    const steered = await team.handled(people.comment("bob", number, "@paddock add a test too"));
    expect(steered).toMatchObject({
      id: task.id,
      queuedMessages: [{ prompt: expect.stringMatching(/LATER.*add a test/s) }],
    });
    expect(steered.queuedMessages[0].prompt).not.toContain("It is in sum.js");

    await team.handled(people.setState("mallory", number, "closed"));
    await expect.poll(() => people.said(number), POLL).toEqual([expect.stringContaining("was cancelled")]);
    expect((await paddock.listTasks()).items).toHaveLength(1);
  });

  test("only a person with write access starts a task, and every other delivery says why not", async () => {
    const team = await newTeam();
    const { people } = team;
    const { number } = people.openIssue("mallory", "Title", "Body");
    github.roles.set("helper[bot]", "write");
    for (const [sent, reason] of [
      [people.comment("mallory", number, "@paddock go"), "no write access"],
      [people.label("mallory", number, "agent"), "no write access"],
      [people.openIssue("mallory", "Title", "@paddock go"), "no write access"],
      [people.comment("helper[bot]", number, "@paddock go"), "is a bot"],
      [people.comment("alice", number, "> @paddock go\n\nNo."), "does not mention"],
      [people.comment("alice", number, "Thanks"), "does not mention"],
      [people.label("alice", number, "bug"), "label"],
      [people.check("a".repeat(40), "test", "failure"), "not the latest of any task"],
      [{ id: "star", event: "star", body: "{}" }, "does not act"],
    ]) {
      expect(await team.ignored(sent)).toContain(reason);
    }
    await expect
      .poll(() => refusedTriggers(team), POLL)
      .toMatchObject(Array(3).fill({ actor: { person: "github:mallory" }, code: "forbidden" }));
    for (const body of ["not JSON", '{"action":"created","issue":{"number":1}}']) {
      expect(await team.send({ id: body.slice(0, 3), event: "issue_comment", body })).toMatchObject({
        status: "failed",
      });
    }

    const outage = new RegExp(`${team.repo}/collaborators`);
    const mention = people.comment("alice", number, "@paddock go");
    github.outages.add(outage);
    expect(await team.send(mention)).toMatchObject({
      status: "failed",
      reason: expect.stringContaining("did not say"),
    });
    expect([await tasksOf(team), people.said(number)]).toEqual([[], []]);
    github.outages.delete(outage);
    await team.handled(mention);
  });

  test("a bad signature gets 401 and stores nothing, also for an owner that does not exist", async () => {
    const team = await newTeam();
    const sent = team.people.openIssue("alice", "Title", "@paddock go");
    const unsigned = await fetch(team.hookUrl, { method: "POST", body: sent.body });
    const forged = await deliver(team.hookUrl, "another secret", sent);
    const nobodys = await deliver(`${url}/hooks/github/nobody`, github.app.secret, sent);
    expect([unsigned.status, forged.status, nobodys.status]).toEqual([401, 401, 401]);
    expect((await team.paddock.listGitHubDeliveries()).items).toEqual([]);
    const storage = await worker.getDurableObjectStorage("AUTOMATIONS", { name: "nobody" });
    expect(await storage.exec("SELECT name FROM sqlite_master WHERE name NOT GLOB '_*'")).toEqual([]);

    await team.handled({ ...sent, body: `payload=${encodeURIComponent(sent.body)}` });
    await team.paddock.deleteGitHub();
    expect((await team.post(sent)).status).toBe(401);
  });

  test("deliveries that come at once, or out of order, do no harm", async () => {
    const team = await newTeam();
    const { people } = team;
    const opened = people.openIssue("alice", "Title", "@paddock go");
    const both = [opened, opened, people.label("alice", opened.number, "Agent")];
    await Promise.all(both.map(team.send));
    expect(await tasksOf(team)).toMatchObject([{ status: "queued" }]);

    const closed = await people.setState("alice", opened.number, "closed");
    await team.send(people.setState("alice", opened.number, "reopened"));
    expect(await team.ignored(closed)).toContain("overtaken");

    const { number } = people.openIssue("alice", "Title", "Body");
    const late = people.comment("alice", number, "@paddock go");
    await team.send(people.setState("alice", number, "closed"));
    expect(await team.ignored(late)).toContain("is closed");
    expect(await tasksOf(team)).toMatchObject([{ status: "queued" }]);
  });

  test("an outage delays a task and its comment, and a deleted comment is posted again", async () => {
    const team = await newTeam();
    const { number } = team.people.openIssue("alice", "Title", "Body");
    const outage = new RegExp(`${team.repo}/issues`);
    const label = team.people.label("alice", number, "agent");
    github.outages.add(outage);
    await team.post(label);
    await expect.poll(async () => (await team.paddock.listGitHubDeliveries()).items[0].reason, POLL).toContain("502");
    github.outages.delete(outage);
    const { task } = await team.outcome(label);
    await expect.poll(() => team.people.said(number), POLL).toHaveLength(1);
    // A stranger's copy of it is not taken for Paddock's.
    team.people.comment("mallory", number, github.comments.pop().body);
    await cancelled(team.paddock, task);
    await expect.poll(() => team.people.said(number), POLL).toEqual([expect.stringContaining("was cancelled")]);
  });

  test("a mention starts a task where GitHub finds no list of comments", async ({ onTestFinished }) => {
    const team = await newTeam();
    const bare = await startUpstream(({ method, url }, response) => {
      if (url.endsWith("/permission")) return response.end('{"permission":"write"}');
      return method === "POST" ? response.end('{"id":1}') : response.writeHead(404).end();
    });
    onTestFinished(() => bare.close());
    await team.paddock.putEgressRule({ ...github.rule(), upstream: bare.url });
    const { number } = team.people.openIssue("alice", "Title", "Body");
    await team.handled(team.people.comment("alice", number, "@paddock go"));
    await expect.poll(() => bare.requests.filter(({ method }) => method === "POST"), POLL).toHaveLength(1);
  });

  test.for([
    [{ tokens: 600 }, { tokensPerDay: 1000 }, { tokens: 400 }, "1,000 tokens a day"],
    [{ usd: 0.6, tokens: 5 }, { usdPerDay: 1 }, { usd: 0.4, tokens: 5 }, "$1.00 a day"],
  ])("tasks at work hold their %j of the day's cap, and the issue is told of it", async ([budget, caps, rest, cap]) => {
    const team = await newTeam({ automation: { task: { budget }, caps } });
    const [first, second, third] = [1, 2, 3].map(() => team.people.openIssue("alice", "Title", "@paddock go"));
    expect([(await team.handled(first)).budget, (await team.handled(second)).budget]).toEqual([budget, rest]);
    expect(await team.ignored(third)).toContain(cap);
    expect(team.people.said(third.number)).toEqual([expect.stringContaining(cap)]);
    await expect
      .poll(() => refusedTriggers(team), POLL)
      .toMatchObject([{ actor: { person: "github:alice", automation: "site" }, code: "budget_exceeded" }]);
  });
});

test("a mention on someone's pull request works on its branch, and a fork's is not pushed to", async () => {
  const team = await newTeam();
  const { people, repo } = team;
  await github.host.create(repo);
  const commit = await github.host.commit(repo, { "a.txt": "a" }, { branch: "feature" });
  const own = people.openPull("feature", "A feature");
  const task = await team.handled(people.comment("alice", own, "@paddock finish it"));
  expect(task).toMatchObject({ deliver: "branch", repo: { ref: "feature" } });
  expect(await team.ignored(people.review("bob", own, "For the author"))).toContain("does not mention");
  const lines = [
    { path: "a.txt", line: 1, body: "@paddock spell it out" },
    { path: "b.txt", line: 7, body: "And this" },
  ];
  const { queuedMessages } = await team.handled(people.review("bob", own, "", lines));
  expect(queuedMessages).toMatchObject([
    { prompt: expect.stringMatching(/a.txt:1.*spell it out.*b.txt:7.*And this/s) },
  ]);

  const fork = people.openPull("feature", "From a fork", commit);
  const other = await team.handled(people.comment("alice", fork, "@paddock look"));
  expect(other).toMatchObject({ deliver: "diff", repo: { ref: commit } });
  expect(await team.handled(people.setState("mallory", fork, "closed"))).toMatchObject({ id: other.id });
  expect((await team.paddock.getTask({ id: task.id })).status).toBe("queued");
});

describe("connecting", () => {
  const paddockCli = (owner, ...args) =>
    promisify(execFile)(process.execPath, ["src/cli/main.ts", "--owner", owner, ...args], {
      env: { PADDOCK_URL: url, PADDOCK_TOKEN: token },
    });

  test("`paddock github connect` makes an app from a manifest, by a link that works once", async () => {
    const { owner, paddock } = await newOwner();
    await paddock.putEgressRule(github.rule({ token: false }));
    const connecting = paddockCli(owner, "github", "connect", "--org", "acme", "--public-url", "https://paddock.test");
    let said = "";
    connecting.child.stderr.on("data", (text) => (said += text));
    await expect.poll(() => said, POLL).toMatch(/state=\w+\n/);
    const [link, state] = /http:\S+state=(\w+)/.exec(said);

    const page = await (await fetch(link)).text();
    expect(page).toContain(`action="https://github.com/organizations/acme/settings/apps/new?state=${state}"`);
    const manifest = JSON.parse(/name="manifest" value="(.*?)"/.exec(page)[1].replaceAll("&quot;", '"'));
    expect(manifest).toMatchObject({
      public: false,
      hook_attributes: { url: `https://paddock.test/hooks/github/${owner}` },
    });
    expect(Object.keys(manifest.default_permissions)).not.toContain("workflows");
    const back = (given) => fetch(`${manifest.redirect_url}?code=made-up-code&state=${given}`, { redirect: "manual" });
    expect((await back("guessed")).status).toBe(403);
    expect((await back(state)).headers.get("location")).toBe("https://github.test/apps/paddock/installations/new");
    expect([(await back(state)).status, (await fetch(link)).status]).toEqual([403, 403]);
    expect((await connecting).stdout).toContain(`the app ${github.app.id}`);

    const set = [
      "automations",
      "set",
      "site",
      "--repo",
      "acme/uninstalled",
      "--on-label",
      "agent",
      "--tasks-per-day",
      "3",
    ];
    expect((await paddockCli(owner, ...set)).stdout).toMatch(/acme\/uninstalled @paddock agent.*0 of 3 tasks/);
    expect((await paddock.checkGitHub()).items).toMatchObject([{ ok: true }, { ok: false, detail: /not installed/ }]);
  });

  test("the command line connects with a token, runs a schedule, and has the doctor check GitHub", async () => {
    const { owner, paddock } = await newOwner();
    const output = async (...args) => (await paddockCli(owner, ...args)).stdout;
    await paddock.putEgressRule(github.rule({ token: false }));
    const connecting = paddockCli(owner, "github", "connect", "--token-stdin", "--json");
    connecting.child.stdin.end(`${github.host.token}\r\n`);
    const { hookUrl, webhookSecret } = JSON.parse((await connecting).stdout);
    await deliver(hookUrl, webhookSecret, { id: "first", event: "ping", body: "{}" });
    expect(await output("github", "deliveries")).toContain("the secret is right");

    await output(
      "automations",
      "set",
      "weekly",
      "Tidy up.",
      "--cron",
      "0 3 1 1 *",
      "--repo",
      "acme/site",
      "--budget",
      "5k",
    );
    const id = (await output("automations", "run", "weekly")).trim();
    expect(await paddock.getTask({ id })).toMatchObject({
      repo: { url: "https://github.com/acme/site" },
      budget: { tokens: 5000 },
    });

    // It fails further on, for want of a container.
    const { stdout } = await paddockCli(owner, "doctor", "--json").catch((failure) => failure);
    expect(JSON.parse(stdout).checks[1]).toEqual({
      name: "github",
      ok: true,
      detail: "github.com takes the token, as robot",
    });
  });

  test.for([
    ["an app", { app: true }, "github.com"],
    ["an app on GitHub Enterprise", { app: true, hosts: ["github.acme.test"] }, "github.acme.test"],
    ["a token on GitHub Enterprise", { hosts: ["github.acme.test"] }, "github.acme.test"],
  ])("%s starts tasks, comments, and lists repositories and branches", async ([, options, host]) => {
    const { people, paddock, repo, handled } = await newTeam(options);
    await github.host.create(repo);
    const issue = people.openIssue("alice", "Title", "@paddock go");
    expect((await handled(issue)).repo.url).toBe(`https://${host}/${repo}`);
    await expect.poll(() => people.said(issue.number), POLL).toHaveLength(1);
    expect((await paddock.listGitHubRepositories()).items).toContainEqual({
      name: repo,
      url: `https://${host}/${repo}`,
      defaultBranch: "main",
    });
    expect((await paddock.listGitHubBranches({ repo })).items).toEqual([{ name: "main" }]);
    expect((await paddock.checkGitHub()).items).toMatchObject([{ ok: true }, { ok: true }]);
    const paths = github.requests.map((request) => request.url).filter((path) => path.includes(repo));
    expect(paths.every((path) => path.startsWith(options.hosts ? "/api/v3/repos/" : "/repos/"))).toBe(true);
    const minted = [...github.tokens.values()].filter(({ repositories }) => repositories?.includes(repo.split("/")[1]));
    expect(minted.map(({ repositories }) => repositories.length)).toEqual(options.app ? [1] : []);
  });

  test("the check names a missing permission, and a key that is none is refused", async ({ onTestFinished }) => {
    const { paddock } = await newTeam({ app: true });
    expect(await refusalOf(paddock.putGitHub({ webhookSecret: "x", appId: 1, privateKey: "key" }))).toContain(
      "privateKey",
    );
    expect(await refusalOf(paddock.putGitHub({ webhookSecret: "x", appId: 1 }))).toContain("both");
    github.app.permissions.issues = "read";
    onTestFinished(() => void Object.assign(github.app.permissions, { issues: "write" }));
    expect((await paddock.checkGitHub()).items).toEqual([
      { ok: false, detail: expect.stringContaining("issues: write") },
    ]);
  });
});

import { Webhook } from "standardwebhooks";
import { expect, onTestFinished, test } from "vitest";
import { startUpstream } from "../../../scripts/mocks/upstream.ts";
import { createClient } from "../../../src/client/index.ts";
import { containing, pause } from "../support/agents.ts";
import { platform } from "../support/paddock.ts";
import { CHECK, expectNothingLeft, FIX, handleOn, PROJECT, sandboxStates, taskWorld, useOperator } from "./support.ts";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

const { model, newTeam, script } = await taskWorld();

test("a failed check goes back to the agent, and the fix ends as a pull request with a receipt and a webhook", async () => {
  const team = await newTeam();
  const receiver = await startUpstream((_, response) => response.end());
  onTestFinished(() => receiver.close());
  const { secret } = await team.paddock.putWebhook({ name: "ci", url: receiver.url, events: ["task.done"] });
  const description =
    "<change-description>\nAdd where sum subtracted\n\nIt had the wrong operator.\n</change-description>";
  const leave = `cd /artifacts; mkdir shots; printf '\\0\\377' > 'shots/é 1.png'; echo old > log; touch empty
    ln -s /etc/passwd link; mkfifo pipe; truncate -s 1G huge; echo secret > locked; chmod 0 locked; cd /workspace`;
  model.on("6 == 5", FIX, { run: "echo newer > /artifacts/log" }, { say: `Now it adds.\n${description}` });
  const prompt = `${script(useOperator("*"), { run: `curl -s https://docs.test/; ${leave}` })} For the customer Acme.`;

  const task = await team.start({ prompt, check: CHECK, deliver: "pull_request", labels: { team: "web" } });
  const done = await task.done();
  expect(done).toMatchObject({
    best: 0,
    baseline: { passed: false, exitCode: 1, output: containing("-1 == 5"), tests: { passed: 0, failed: 1 } },
    tries: [
      {
        agent: "claude",
        status: "done",
        text: "Now it adds.",
        flags: [],
        checks: [{ passed: false }, { passed: true }],
      },
    ],
    delivery: { branch: `paddock/${task.id}`, pullRequest: { number: expect.any(Number) } },
    blockedHosts: ["docs.test"],
  });
  expect(model.calls.at(-1).body).toMatch(/Paddock sandbox.*registry\.test.*will be checked with.*node --test/);
  expect(done.usage.tokens).toBeGreaterThan(0);
  expect(await team.git("log", "--format=%H %s", `main..${done.delivery.branch}`)).toBe(
    `${done.delivery.commit} Add where sum subtracted`,
  );
  expect(await task.diff()).toBe(`${await team.git("diff", "--full-index", "main", done.delivery.branch)}\n`);

  const [pullRequest] = team.pullRequests();
  expect(pullRequest).toMatchObject({ title: "Add where sum subtracted", body: containing("docs.test") });
  expect(pullRequest.body).toMatch(/Before the change: .*failed.*After the change: .*passed/s);
  expect(JSON.stringify(pullRequest)).not.toContain("Acme");

  await expect.poll(() => receiver.requests).toHaveLength(1);
  const [{ body, headers }] = receiver.requests;
  expect(new Webhook(secret).verify(String(body), headers)).toMatchObject({ type: "task.done", data: { id: task.id } });
  expect((await team.paddock.listTasks({ status: ["done"], label: ["team=web"] })).items).toMatchObject([
    { id: task.id },
  ]);
  expect(await (await task.call("readCheckOutput", { check: done.baseline.id })).text()).toContain("-1 == 5");

  expect(await task.call("listArtifacts")).toEqual({
    items: [
      { path: "empty", size: 0 },
      { path: "log", size: 6 },
      { path: "shots/é 1.png", size: 2 },
    ],
    leftOut: containing("2 files were not kept"),
  });
  const shot = await task.call("readArtifact", { path: "shots/é 1.png" });
  expect([shot.headers.get("content-type"), ...(await shot.bytes())]).toEqual(["application/octet-stream", 0, 255]);
  await expect(task.call("readArtifact", { path: "link" })).rejects.toMatchObject({ code: "not_found" });
  await task.call("allowTaskHosts", { hosts: ["docs.test"] });
  expect((await team.paddock.sandbox(done.tries[0].sandbox).get()).egress.allow).toEqual(["docs.test"]);
  expect(await sandboxStates(team)).toEqual(["sleeping"]);
  await expectNothingLeft(team);
});

test("the check is not fooled by the agent's machine, has no model key, and a weakened test loses", async () => {
  const team = await newTeam({ files: { ...PROJECT, ".gitignore": "hidden/\n" } });
  const byAgent = {
    "shadows-node":
      "mkdir -p ~/.local/bin hidden; echo 'exit 0' > ~/.local/bin/node; chmod +x ~/.local/bin/node; touch hidden/ok notes",
    "weakens-test": "sed -i 's/, 5)/, -1)/' sum.test.js",
  };
  const prompt = script((call) =>
    byAgent[call.model] ? { run: byAgent[call.model] } : { run: `${FIX.run}; seq 30 > notes` },
  );
  const command = `[ -e hidden/ok ] || { [ -z "$ANTHROPIC_API_KEY$OPENAI_API_KEY" ] &&
    curl -s -d {} https://api.anthropic.com/v1/messages | grep -q egress_denied && node --test; }`;
  const tries = [...Object.keys(byAgent).map((name) => ({ model: name })), { agent: "codex" }];
  // One at a time, which is where tries and checks could wait for each other.
  await team.paddock.setQuota({ owner: team.paddock.owner, running: 1 });

  const task = await team.start({ prompt, tries, check: { command, fixes: 0 } });
  expect(await task.done()).toMatchObject({
    best: 2,
    tries: [
      { status: "failed", code: "check_failed" },
      { status: "done", flags: [{ kind: "test_changed", path: "sum.test.js" }] },
      { agent: "codex", status: "done", flags: [] },
    ],
  });
  expect([await task.diff(), await task.diff({ try: 1 })]).toEqual([containing("a + b"), containing(", -1)")]);
  expect(await sandboxStates(team)).toEqual(["sleeping"]);
}, 300_000);

test("a plan may run the tests and changes nothing, and one follow-up carries it out, even once the sandbox is gone", async () => {
  const team = await newTeam();
  const plan = script(
    { run: "node --test | tee /artifacts/tests.txt > scratch.txt; ls" },
    { say: "Change the minus to a plus." },
  );
  const task = await team.start({ prompt: plan, mode: "plan", check: CHECK, deliver: "branch" });
  expect(await task.done()).toMatchObject({ tries: [{ text: "Change the minus to a plus.", checks: [] }] });
  expect([await task.diff(), await team.git("branch", "--list", "paddock/*")]).toEqual(["", ""]);
  await task.call("followUpTask", { prompt: script(FIX) });
  const { delivery } = await task.done();
  expect(await team.git("diff", "--name-only", "main", delivery.branch)).toBe("sum.js");

  await team.paddock.act("ageTask", { task: task.id });
  await team.paddock.act("resetTask", { task: task.id });
  await task.call("updateTask", {});
  await expect.poll(async () => (await team.paddock.act("taskState", { task: task.id })).holds).toBe("records");
  expect([await sandboxStates(team), (await team.paddock.listAllCheckpoints()).items]).toEqual([[], []]);
  expect(await task.diff()).toContain("a + b");
  expect(await (await task.call("readArtifact", { path: "tests.txt" })).text()).toContain("adds");
  expect((await task.call("readTaskTranscript")).items[0].text).toContain(plan);

  await task.call("followUpTask", { prompt: script({ run: "grep -c 'a + b' sum.js > count.txt" }) });
  await task.done();
  expect(model.calls.at(-1).body).toContain(plan);
  expect(await team.git("show", `${delivery.branch}:count.txt`)).toBe("1");
  expect(await team.git("rev-parse", `${delivery.branch}~1`)).toBe(delivery.commit);
}, 300_000);

test("a task waits for an approval and for dollars, and goes on when it has them", async () => {
  const team = await newTeam();
  const task = await team.start({ prompt: script(FIX), approvals: "ask", budget: { usd: 0.000_001 } });
  const { code, tries } = await task.waiting();
  const [{ sandbox, session, requests }] = tries;
  expect([code, requests]).toMatchObject(["approval_needed", [{ summary: containing("sed") }]]);
  await team.paddock
    .sandbox(sandbox)
    .answerRequest({ session, request: requests[0].id, decision: "allow", scope: "session" });

  await task.until((now) => now.code === "budget_exceeded");
  expect([await sandboxStates(team), await task.diff()]).toEqual([["sleeping"], containing("a + b")]);
  await task.call("updateTask", { budget: { usd: 1 } });
  await task.done();
});

test("a dropped prompt is sent again once, with its mode and its image, though the task was closed", async () => {
  const team = await newTeam();
  const midway = pause();
  const task = await team.start({ prompt: script(midway.step) });
  await midway.reached;
  const prompt = script({ say: "I see it." });
  const images = [{ mediaType: "image/png", data: PIXEL }];
  const [{ id: message }] = (await task.call("followUpTask", { prompt, images, mode: "plan" })).queuedMessages;
  await task.call("closeTask");
  await task.settled();
  await expect.poll(() => sandboxStates(team)).toEqual([]);
  await expect.poll(async () => (await team.paddock.listAllCheckpoints()).items).toEqual([]);
  midway.go();

  for (const _ of ["sent", "repeated"]) await task.call("resendFollowUp", { message });
  expect(await task.done()).toMatchObject({ mode: "plan", unheardMessages: [], tries: [{ text: "I see it." }] });
  expect(model.calls.findLast(({ body }) => body.includes(prompt)).body).toContain('"type":"image"');
  expect((await task.prompts()).filter((each) => each === prompt)).toHaveLength(2);
});

test("a follow-up that another person queued is not served by a subscription that is set afterwards", async () => {
  const team = await newTeam();
  const tokenOf = async (person) => (await team.paddock.createToken({ person, role: "admin" })).token;
  const [ann, bob] = await Promise.all(
    ["ann@acme.test", "bob@acme.test"].map(async (person) =>
      createClient({ url: platform.url, token: await tokenOf(person) }),
    ),
  );
  const midway = pause();
  const { id } = await ann.createTask({ prompt: script(midway.step) });
  await midway.reached;
  const prompt = script({ say: "On her plan." });
  await bob.followUpTask({ id, prompt });
  await ann.putProviderKey({ name: "anthropic", key: "sk-ant-oat01-made-up" });
  midway.go();
  const task = await handleOn(team, id).settled();
  expect(task).toMatchObject({ status: "failed", reason: containing("closed to bob@acme.test") });
  expect(model.calls.filter(({ body }) => body.includes(prompt))).toEqual([]);
});

test("a task from a sandbox works in a copy, a cancel keeps the diff so far, and so does a timeout", async () => {
  const team = await newTeam();
  const source = await team.paddock.create();
  await source.sh("echo uploaded > notes.txt");
  const midway = pause();
  const prompt = script({ run: "echo begun >> notes.txt" }, midway.step);
  const task = handleOn(team, (await team.paddock.createTask({ sandbox: source.id, prompt })).id);
  await source.delete();
  await midway.reached;
  await task.call("followUpTask", { prompt: "Dropped by the cancel." });
  await task.call("cancelTask");
  expect(await task.settled()).toMatchObject({
    status: "cancelled",
    queuedMessages: [],
    unheardMessages: [{ prompt: "Dropped by the cancel.", status: "dropped" }],
  });
  expect(await task.diff()).toMatch(/ uploaded\n\+begun\n$/);

  const late = pause();
  await task.call("followUpTask", { prompt: script({ run: "echo more >> notes.txt" }, late.step) });
  await late.reached;
  await task.call("updateTask", { timeoutMs: 1 });
  expect(await task.settled()).toMatchObject({ status: "failed", code: "timed_out" });
  expect([await task.diff(), await sandboxStates(team)]).toEqual([containing("+more"), ["sleeping"]]);
  for (const { go } of [midway, late]) go();
  await expectNothingLeft(team);
});

test("bad input that only a container can find fails the task with its cause, before any token is spent", async () => {
  const team = await newTeam({ files: { ...PROJECT, "package.json": "{}" } });
  const cases = [
    [{ repo: { url: "acme/missing" } }, "setup_failed", "acme/missing"],
    [{ repo: { ...team.repo, install: "echo no luck; exit 3" } }, "setup_failed", "no luck"],
    [
      { repo: { ...team.repo, install: false }, check: { command: "pytets -q" } },
      "check_not_found",
      "no program pytets",
    ],
    [
      { repo: { ...team.repo, install: false }, check: { command: "npm run tset" } },
      "check_not_found",
      "no script tset",
    ],
  ];
  for (const [fields, code, cause] of cases) {
    const task = await team.start({ prompt: "Never heard.", ...fields });
    expect(await task.settled()).toMatchObject({
      status: "failed",
      code,
      reason: containing(cause),
      usage: { tokens: 0 },
    });
  }
  expect(await sandboxStates(team)).toEqual([]);
});

test("an install that was denied a host waits until the host is allowed", async () => {
  const team = await newTeam();
  const mirror = await startUpstream((_, response) => response.end());
  onTestFinished(() => mirror.close());
  await team.paddock.putEgressRule({ name: "mirror", hosts: ["mirror.test"], upstream: mirror.url });
  const rules = ["anthropic", "github"];
  const repo = { ...team.repo, install: "curl -fsS https://mirror.test/" };
  const task = await team.start({
    repo,
    prompt: script({ say: "Nothing to do." }),
    egress: { rules },
    deliver: "branch",
  });
  expect(await task.waiting()).toMatchObject({ code: "egress_denied", blockedHosts: ["mirror.test"] });
  await task.call("updateTask", { egress: { rules: [...rules, "mirror"] } });
  expect(await task.done()).toMatchObject({ tries: [{ text: "Nothing to do.", changes: { files: 0 } }] });
  expect(await team.git("branch", "--list", "paddock/*")).toBe("");
});

test("with the install turned off, neither the base nor the check runs one", async () => {
  const team = await newTeam({ files: { ...PROJECT, "package.json": '{"scripts": {"preinstall": "exit 1"}}' } });
  const task = await team.start({ repo: { ...team.repo, install: false }, prompt: script(FIX), check: CHECK });
  expect(await task.done()).toMatchObject({ reachedHosts: ["github.com", "api.anthropic.com"] });
});

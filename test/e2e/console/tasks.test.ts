import { readFile } from "node:fs/promises";
import { expect, onTestFinished, test } from "vitest";
import { startUpstream } from "../../../scripts/mocks/upstream.ts";
import { containing, pause } from "../support/agents.ts";
import { CHECK, FIX, handleOn, taskWorld } from "../tasks/support.ts";
import { consoleBrowser } from "./support.ts";

// Every control that acts is double-clicked, and must act once.
const { model, newTeam, script } = await taskWorld();
const browser = await consoleBrowser();

const MARKUP = '<img src="http://else.test/x" onerror="alert(1)">';
const PHONE = { viewport: { width: 390, height: 800 } };

async function visit({ paddock }, { readOnly = false, ...options } = {}) {
  const opened = await browser(`/#token=${(await paddock.createToken({ readOnly })).token}`, options);
  const { page, doubleClick } = opened;
  await page.getByRole("link", { name: "Settings" }).waitFor();
  return {
    ...opened,
    follow: (name) => page.getByRole("link", { name }).first().click(),
    choose: (label, value) => page.getByRole("combobox", { name: label, exact: true }).selectOption(value),
    stage: (words) => page.getByRole("listitem", { name: words }).waitFor(),
    async confirm(name) {
      await doubleClick(name);
      await doubleClick(name, page.getByRole("dialog"));
    },
    fitsItsWidth: () => page.evaluate(() => document.documentElement.scrollWidth <= innerWidth),
  };
}

async function onlyTask(team) {
  const { items } = await team.paddock.listTasks();
  expect(items).toHaveLength(1);
  return handleOn(team, items[0].id);
}

async function promptsOf(task) {
  return (await task.events()).filter(({ type }) => type === "task.message").map(({ prompt }) => prompt);
}

test("with replies lost, a task from the form is approved, given tokens and commented on, and ends as a pull request", async () => {
  const team = await newTeam();
  const receiver = await startUpstream((_, response) => response.end());
  onTestFinished(() => receiver.close());
  await team.paddock.putWebhook({ name: "local", url: receiver.url, events: ["task.done"] });
  const { page, see, fill, tab, doubleClick, follow, choose, stage, confirm } = await visit(team, { network: "lossy" });
  await see("No tasks yet");

  const description = "<change-description>\nAdd where sum subtracted\n</change-description>";
  const prompt = script(FIX);
  await fill("Task", prompt);
  await choose("Deliver", "pull_request");
  await doubleClick("Start task");
  await see("needs a repository");
  await fill("Repository", team.name);
  await fill("Check", `echo '${MARKUP}'; ${CHECK.command}`);
  await page.keyboard.press("Enter");
  await page.getByText("Budget, model").click();
  await fill("Token budget", "1");
  await page.getByLabel("Ask before acting").check();
  await page.reload();
  await page.getByLabel("Task", { exact: true }).waitFor();
  expect((await team.paddock.listTasks()).items).toEqual([]);
  await doubleClick("Start task");

  await see("The agent asks to run a command");
  const task = await onlyTask(team);
  await expect.poll(() => page.title(), { timeout: 20_000 }).toBe(`(1) ${prompt} · Paddock`);
  await follow("Tasks");
  await page.getByRole("list", { name: "Needs you" }).getByRole("link").click();
  await doubleClick("Allow");
  await see("The token budget is spent");
  await stage("Work: waiting");
  model.on(prompt, { say: `Now it adds. ${MARKUP}\n${description}` });
  await fill("New budget", "1000000");
  await doubleClick("Raise budget");
  await stage("Deliver: done");
  await see(`Now it adds. ${MARKUP}`);
  await page.locator("blockquote").getByText("Add where sum subtracted").waitFor();
  const { url } = (await task.get()).delivery.pullRequest;
  expect(await page.getByRole("link", { name: /^Pull request/ }).getAttribute("href")).toBe(url);

  await tab("Checks");
  await page.getByText("Before the change").click();
  await page.getByRole("log", { name: "Before the change" }).getByText("-1 == 5").waitFor();
  await page.getByRole("log", { name: "Attempt 1" }).getByText(MARKUP).waitFor();
  expect(await page.locator("main img").count()).toBe(0);

  await tab("Changes");
  for (const [line, text] of [
    [1, "Say which numbers."],
    [3, script({ say: "Both are noted." })],
  ]) {
    await page.getByRole("button", { name: `Comment on new line ${line}` }).click();
    await fill(`Your comment on new line ${line}`, text);
  }
  await page.reload();
  await doubleClick("Send 2 comments");
  await see("Both are noted.");
  await task.done();
  expect(await promptsOf(task)).toEqual([prompt, expect.stringMatching(/"sum.js", line 1.*which numbers.*line 3/s)]);
  expect(await page.getByPlaceholder("What should change here?").count()).toBe(0);
  expect(team.pullRequests()).toHaveLength(1);

  await page.goto("/#/webhooks");
  await page.getByRole("list", { name: "Deliveries" }).getByText("delivered").first().waitFor();
  await follow("task.done");
  await confirm("Delete");
  await see("No tasks yet");
}, 300_000);

test("on a slow phone, tries are compared, and one whose check failed is delivered by hand with consent for CI", async () => {
  const team = await newTeam();
  const prompt = script(({ model: name }) =>
    name === "cheat"
      ? { run: "sed -i 's/, 5)/, 7)/' sum.test.js" }
      : { run: "mkdir -p .github/workflows; echo 'on: push' > .github/workflows/ci.yml" },
  );
  const task = await team.start({ prompt, tries: [{ model: "cheat" }, {}], check: { ...CHECK, fixes: 0 } });
  const phone = await visit(team, { network: "slow", ...PHONE });
  const { page, see, tab, press, doubleClick, follow, choose, stage, confirm } = phone;
  await follow(prompt);
  await stage("Check: failed");
  await page.getByRole("listitem", { name: "Try 1" }).getByText("sum.test.js").waitFor();
  await page.getByRole("listitem", { name: "Try 2" }).getByText("best").waitFor();
  expect(await phone.fitsItsWidth()).toBe(true);

  await page.getByRole("listitem", { name: "Try 1" }).getByRole("link", { name: "1 file" }).click();
  await see("Only the best try takes comments");
  const [patch] = await Promise.all([page.waitForEvent("download"), press("Patch")]);
  expect(await readFile(await patch.path(), "utf8")).toBe(await task.diff({ try: 0 }));
  expect(await phone.fitsItsWidth()).toBe(true);

  await choose("Try", "2");
  await follow("Deliver it anyway");
  await choose("Deliver as", "branch");
  await doubleClick("Deliver anyway");
  await see("needs consent");
  expect(await page.locator("main > .notice").textContent()).toMatch(/^(?!.*allowCiChanges).*workflows\/ci.yml/);

  const watcher = await visit(team, { readOnly: true });
  await watcher.follow(prompt);
  await watcher.see("needs consent");
  for (const name of ["Tries", "Checks", "Delivery", "Network"]) {
    await watcher.tab(name);
    expect(await watcher.page.locator("main :is(.button, textarea, input)").count()).toBe(0);
  }

  await confirm("Allow CI changes");
  await stage("Deliver: done");
  await tab("Delivery");
  const { delivery } = await task.done();
  await see(`is on ${delivery.branch}`);
  expect(await team.git("rev-list", `main..${delivery.branch}`)).toBe(delivery.commit);
}, 300_000);

test("a denied host is allowed, a plan is carried out, and a follow-up that is withdrawn or dropped can be sent again", async () => {
  const team = await newTeam();
  const repo = { ...team.repo, install: "! curl -s https://packages.test/ | grep egress_denied" };
  const task = await team.start({ repo, prompt: script({ say: "Change the minus." }), mode: "plan" });
  const { page, see, fill, doubleClick, stage, confirm } = await visit(team, { network: "lossy" });
  await page.goto(`/#/tasks/${task.id}`);
  await stage("Prepare: waiting");
  await doubleClick("Allow packages.test");
  await see("Change the minus.");

  const midway = pause();
  model.on("Carry out the plan.", FIX, midway.step);
  await doubleClick("Carry out the plan");
  await midway.reached;
  const later = script({ say: "Heard at last." });
  await fill("Prompt", later);
  await doubleClick("Queue");
  await doubleClick("Withdraw");
  await see(/^Withdrawn/);
  await doubleClick("Send again");
  await see(/^Queued/);
  await confirm("Stop");
  await stage("Work: stopped");
  midway.go();
  await page.getByRole("tabpanel").getByText("sum.js").first().waitFor();
  expect(await page.getByRole("dialog").count()).toBe(0);
  await page.reload();
  await doubleClick("Send again");
  await see("Heard at last.");
  expect(await task.done()).toMatchObject({ egress: { allow: ["packages.test"] } });
  expect(await promptsOf(task)).toEqual([containing("cue"), "Carry out the plan.", later, later, later]);
  await page.getByRole("link", { name: "Sandbox", exact: true }).click();
  await see("This sandbox is asleep");
}, 300_000);

test("a task that cannot start is copied with a mended repository, given another check, and more time", async () => {
  const team = await newTeam();
  const prompt = script({ say: "Nothing to do." });
  const first = await team.start({ repo: { url: "acme/missing" }, prompt, check: { command: "pytets" } });
  const { page, see, fill, doubleClick, follow, stage } = await visit(team, { network: "slow" });
  await follow(prompt);
  await stage("Prepare: failed");
  await follow("Edit a copy");
  await fill("Repository", team.name);
  await doubleClick("Start task");
  await see("There is no program pytets");
  await first.call("deleteTask");

  const task = await onlyTask(team);
  await task.call("updateTask", { timeoutMs: (await task.get()).workedMs + 1 });
  await fill("Check", "true");
  await doubleClick("Go on with this check");
  await doubleClick("Go on with no time limit");
  await page.locator(".markdown").getByText("Nothing to do.").waitFor();
  expect(await task.done()).toMatchObject({ prompt, check: { command: "true" } });
  expect(await promptsOf(task)).toHaveLength(3);
}, 300_000);

test("a webhook is added, given a new secret and deleted, and a read-only token only looks", async () => {
  const team = await newTeam();
  const { page, see, fill, doubleClick, follow, confirm } = await visit(team, { network: "lossy" });
  await follow("Settings");
  await fill("Name", "CI");
  await fill("URL", "https://hooks.example.test/secret-path");
  await doubleClick("Add webhook");
  const secret = await page.locator(".secret").textContent();
  await confirm("New secret");
  await page.locator(".secret").filter({ hasNotText: secret }).waitFor();
  expect((await team.paddock.listWebhooks()).items).toMatchObject([
    { name: "ci", events: ["task.waiting", "task.done", "task.failed"] },
  ]);

  const watcher = await visit(team, { readOnly: true });
  await watcher.follow("Settings");
  await watcher.see("Nothing has been sent yet.");
  expect(await watcher.page.locator("main :is(button, input)").count()).toBe(0);

  await confirm("Delete");
  await see("No webhooks");
});

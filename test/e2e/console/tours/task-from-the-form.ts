import { expect, onTestFinished } from "vitest";
import { startUpstream } from "../../../../scripts/mocks/upstream.ts";
import { CHECK, FIX, handleOn } from "../../tasks/support.ts";

const MARKUP = '<img src="http://else.test/x" onerror="alert(1)">';
const DESCRIPTION = "<change-description>\nAdd where sum subtracted\n</change-description>";

/** It is approved, answered, given tokens and commented on, and ends as a pull request. */
export default async function ({ newTeam, model, script, visit }) {
  const team = await newTeam();
  const receiver = await startUpstream((_, response) => response.end());
  onTestFinished(() => receiver.close());
  await team.paddock.putWebhook({ name: "local", url: receiver.url, events: ["task.done"] });
  const { page, see, fill, press, tab, follow, choose, once, stage } = await visit(team);
  await see("No tasks yet");

  await fill("Repository", team.name);
  await page.keyboard.press("Enter");
  await fill("Repository", "");

  const prompt = script(FIX);
  await fill("Task", prompt);
  await choose("Deliver", "pull_request");
  await press("Start task");
  await see("needs a repository");
  await fill("Repository", team.name);
  await fill("Check", `echo '${MARKUP}'; ${CHECK.command}`);
  await page.keyboard.press("Enter");
  await page.getByText("Budget, model").click();
  await fill("Token budget", "1");
  await page.getByLabel("Ask before acting").check();

  // The page is reloaded while the button spins, and the form is then sent again.
  await page.route("**/v1/tasks", (route) => route.fetch({ timeout: 0 }), { times: 1 });
  await press("Start task");
  await expect.poll(async () => (await team.paddock.listTasks()).items).toHaveLength(1);
  await page.reload();
  await page.getByRole("link", { name: prompt }).waitFor();
  await once("Start task", /^POST \/v1\/tasks$/);

  await stage("Work: waiting");
  const { items } = await team.paddock.listTasks();
  expect(items).toHaveLength(1);
  const task = handleOn(team, items[0].id);
  await expect.poll(() => page.title()).toBe(`(1) ${prompt} · Paddock`);
  await follow("Tasks");
  await page.getByRole("list", { name: "Needs you" }).getByRole("link").click();
  await once("Allow", /requests/, { within: page.locator(".request") });

  await see("The budget is spent");
  model.on(prompt, { ask: "Which numbers?", options: ["Whole", "Any"] });
  await fill("New budget in tokens", String((await task.get()).usage.tokens + 1));
  await once("Raise budget", /^PATCH/);
  await page.getByRole("radio", { name: "Any" }).check();
  await see("has a question");
  await fill("Note", "even negative");
  await once("Answer", /requests/);
  await page.locator(".answers", { hasText: "Which numbers?" }).getByText("Any · even negative").waitFor();
  model.on(prompt, { say: `Now it adds. ${MARKUP}\n${DESCRIPTION}` });
  await once("Lift budget", /^PATCH/);

  await stage("Deliver: done");
  await see("tokens, no budget");
  await see(`Now it adds. ${MARKUP}`);
  await page.locator("blockquote").getByText("Add where sum subtracted").waitFor();
  const { url } = (await task.done()).delivery.pullRequest;
  expect(await page.getByRole("link", { name: /^Pull request/ }).getAttribute("href")).toBe(url);

  await tab("Checks");
  await page.getByText("Before the change").click();
  await page.getByRole("log", { name: "Before the change" }).getByText("-1 == 5").waitFor();
  await page.getByRole("log", { name: "Attempt 1" }).getByText(MARKUP).waitFor();
  expect(await page.locator("main img").count()).toBe(0);

  await tab("Changes");
  await page.getByRole("button", { name: "Comment on new line 1" }).press("Enter");
  await page.getByLabel("Your comment on new line 1").and(page.locator(":focus")).fill("Say which numbers.");
  await page.getByRole("button", { name: "Comment on new line 2" }).focus();
  for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  await fill("Your comment on new line 3", script({ say: "Both are noted." }));
  await page.reload();
  await once("Send 2 comments", /messages$/);
  await see("Both are noted.");
  await task.done();
  expect(await task.prompts()).toEqual([prompt, expect.stringMatching(/"sum.js", line 1.*which numbers.*line 3/s)]);
  await expect.poll(() => page.getByPlaceholder("What should change here?").count()).toBe(0);
  expect(team.pullRequests()).toHaveLength(1);

  // Its files are read from its stored patch, with no sandbox.
  for (const { id } of (await team.paddock.listSandboxes()).items) await team.paddock.sandbox(id).delete();
  const [{ id: file }] = (await task.call("listTaskChanges")).files;
  const read = async (input) => (await task.call("readTaskChange", { file, ...input })).text();
  expect(await read()).toBe(await task.diff());
  expect(await read({ original: true })).toContain("+module.exports = (a, b) => a - b;");

  await page.goto("/#/webhooks");
  await page.getByRole("list", { name: "Deliveries" }).getByText("delivered").first().waitFor();
  await follow("task.done");
  await once("Delete", /^DELETE .*tasks/, { within: page.locator("main > header"), asks: true });
  await see("No tasks yet");
}

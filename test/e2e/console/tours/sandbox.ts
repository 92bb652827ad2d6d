import { expect } from "vitest";
import { pause, sessionOf } from "../../support/agents.ts";

export default async function ({ newTeam, script, visit }) {
  const team = await newTeam();
  const sandbox = await team.paddock.create({
    name: "twice",
    repo: { ...team.repo, install: "test -f /tmp/ready", warmStart: false },
    egress: { allow: ["one.test", "two.test"] },
  });
  await sandbox.snapshots("fail");
  const user = await visit(team, { at: "/sandboxes/twice" });
  const parts = { ...user, team, sandbox, script, panel: user.page.getByRole("tabpanel") };
  for (const part of [conversation, delivery, machine, settings, life]) await part(parts);
}

async function conversation({ page, see, fill, choose, once, sandbox, script }) {
  await see("did not install");
  await sandbox.sh("touch /tmp/ready");
  await once("Install again", /install$/);

  const { step, reached, go } = pause();
  const card = (text) => ({ within: page.locator(".request", { hasText: text }) });
  // The first reply has all three, and each result moves the script on by a step.
  const runs = Array(3).fill({ run: "touch a.txt", alsoRun: ["touch b.txt", "touch c.txt"] });
  const questions = ["Which?", "Sure?"].map((ask) => ({ ask, options: ["This", "That"] }));
  await fill("Prompt", script(...runs, ...questions, step));
  await page.getByLabel("Ask before acting").check();
  await once("Send", /turns$/);
  await once("Allow", /requests/, card("a.txt"));
  await once("Allow for this session", /requests/, card("b.txt"));
  await once("Deny", /requests/, card("c.txt"));
  await page.getByRole("radio", { name: "This" }).check();
  await once("Answer", /requests/);
  await once("Decline", /requests/, card("Sure?"));
  await reached;
  expect(await sandbox.sh("echo *.txt")).toBe("a.txt b.txt");

  const session = sessionOf(sandbox, (await sandbox.listSessions()).items[0].id);
  await fill("Prompt", script({ say: "Heard after all." }));
  await once("Queue", /turns$/);
  const next = await session.submit(script(step));
  await once("Withdraw", /cancel$/);
  await see(/^Withdrawn/);
  await once("Stop", /cancel$/);
  await expect.poll(async () => (await session.call("getTurn", { turn: next.id })).status).toBe("running");
  await session.cancel(next);
  go();
  await once("Send again", /turns$/);
  await see("Heard after all.");
  await see(/^Done/);

  await choose("Mode", "Plan only");
  await fill("Prompt", script({ say: "Here is how." }));
  await once("Send", /turns$/);
  await see("Here is how.");
  await page.reload();
  await expect.poll(() => page.getByLabel("Mode").inputValue()).toBe("plan");
  await once("Carry out the plan", /turns$/);
  await expect.poll(() => page.getByLabel("Mode").inputValue()).toBe("build");
}

async function delivery({ page, see, fill, once, sandbox, team }) {
  await see("2 files changed");
  // The page has yet to hear of this file.
  const heard = Promise.withResolvers();
  await page.route(/git\/status/, (route) => heard.promise.then(() => route.fallback()));
  // Once one read is held, no earlier one can still bring the news.
  await page.waitForRequest(/git\/status/);
  await sandbox.writeFile({ path: ".github/workflows/ci.yml", body: "on: push\n" });
  await fill("Commit message", "Add CI");
  await once("Commit and push", /commit$/);
  await see("The files have changed since you read the diff");
  heard.resolve();
  await see("3 files changed");
  await once("Commit and push", /push$/);
  await page.getByRole("alert").getByText(".github/workflows/ci.yml").waitFor();
  await page.getByLabel("Allow CI changes").check();
  await once("Commit and push", /push$/);
  await see(`Pushed to paddock/${sandbox.id}`);
  expect(await team.git("log", "--format=%s", `main..paddock/${sandbox.id}`)).toBe("Add CI");

  await fill("Commit message", "Add CI");
  await page.getByLabel("Open a pull request").check();
  await page.reload();
  await fill("Reviewers", "grace, stranger");
  await fill("Pull request labels", "needs review, ci");
  await once("Commit and push", /pull-requests$/);
  await see("No review was requested from stranger");
  expect(team.pullRequests()).toMatchObject([
    { title: "Add CI", reviewers: ["grace"], labels: ["needs review", "ci"] },
  ]);

  await once("Let it push", /^PATCH/);
  expect((await sandbox.get()).agentPush).toBe(true);
  await once("Stop it pushing", /^PATCH/);
}

async function machine({ panel, see, fill, press, tab, once, sandbox }) {
  await tab("Terminal");
  await once("Open a terminal", /terminals$/);
  const shown = () => panel.getByRole("combobox", { name: "Terminal" }).inputValue();
  const first = await shown();
  await once("New", /terminals$/);
  // A question about the first terminal would go away when the second takes its place.
  await expect.poll(shown).not.toBe(first);
  await sandbox.createTerminal();
  await panel.getByRole("option").nth(2).waitFor({ state: "attached" });
  await once("Close", /^DELETE .*terminals/, { within: panel, asks: true });
  expect((await sandbox.listTerminals()).items).toHaveLength(2);

  await tab("Processes");
  await fill("Command", " ");
  await press("Start");
  await fill("Command", "sleep 600");
  await once("Start", /processes$/);
  await once("Stop", /kill$/, { within: panel });

  await tab("Previews");
  await fill("Port", "3000");
  await once("Create preview", /previews$/);
  await once("Revoke", /^DELETE .*previews/, { asks: true });
  await see("No previews");
}

async function settings({ panel, see, fill, press, tab, once, sandbox }) {
  await tab("Network");
  const within = panel.getByRole("listitem").filter({ hasText: "one.test" });
  await once("Stop allowing", /egress/, { within });
  expect((await sandbox.get()).egress.allow).toEqual(["two.test"]);
  await once("Allow", /egress/, { within });

  await sandbox.update({ budget: { tokens: 1 } });
  await fill("New budget in tokens", "80000");
  await once("Raise budget", /^PATCH/);
  await see("of 80K tokens");
  await press("Change budget");
  await fill("New budget in tokens", "90000");
  await once("Set budget", /^PATCH/);
  await see("of 90K tokens");
  await press("Change budget");
  await once("Lift budget", /^PATCH/);
  await see("tokens, no budget");
}

async function life({ page, see, fill, tab, press, once, sandbox }) {
  await sandbox.snapshots("work");
  await tab("Checkpoints");
  await fill("Checkpoint name", "x".repeat(5000));
  await once("Take checkpoint", /checkpoints$/);
  await see(/^The name /);
  await fill("Checkpoint name", "before");
  await once("Take checkpoint", /checkpoints$/);
  await sandbox.sh("touch later");
  await sandbox.startProcess({ command: "sleep 700" });
  await once("Roll back", /rollback$/, { asks: true });
  await see("The workspace went back to");
  expect(await sandbox.sh("ls")).not.toContain("later");

  await once("Sleep", /sleep$/, { asks: true });
  await sandbox.disallowHosts({ hosts: ["two.test"] });
  await page.reload();
  const shown = {
    Changes: "3 files changed",
    Processes: "ended by a rollback",
    Network: "one.test",
    Files: "is asleep",
  };
  for (const [name, text] of Object.entries(shown)) {
    await tab(name);
    await see(text);
  }
  expect((await sandbox.get()).state).toBe("sleeping");
  await once("Wake it", /wake$/);

  const dialog = page.getByRole("dialog");
  await tab("Checkpoints");
  await press("Fork");
  await dialog.getByText("two.test (you have since stopped allowing this)").waitFor();
  await press("Cancel");
  await once("Delete", /^DELETE .*sandboxes/, { within: page.locator("main > header"), asks: true });
  await see("No sandboxes yet");
  await see("its sandbox is deleted");
  await once("Fork", /sandboxes$/, { asks: true });
  await page.getByRole("heading", { name: /^before-fork-/ }).waitFor();
  await see("Heard after all.");

  await page.goBack();
  await once("Delete", /^DELETE .*checkpoints/, { asks: true });
  await page.getByRole("list", { name: "Checkpoints" }).waitFor({ state: "detached" });
  await once("Create sandbox", /sandboxes$/);
  await once("Track changes from now", /register$/);
}

import { expect } from "vitest";
import { FIX, PROJECT } from "../../tasks/support.ts";

/** Its repository is missing, its check is misspelt, its time runs out and its push is refused. Each has a way on. */
export default async function ({ newTeam, host, script, visit }) {
  const team = await newTeam();
  const url = `${team.name}-later`;
  const task = await team.start({ repo: { url }, prompt: script(FIX), check: { command: "pytets" } });
  const { page, see, fill, follow, choose, tab, once, stage } = await visit(team, { at: `/tasks/${task.id}` });
  const leaveNoTime = async () => task.call("updateTask", { timeoutMs: (await task.settled()).workedMs + 1 });
  await stage("Prepare: failed");
  await follow("Edit a copy");
  expect(await page.getByLabel("Repository", { exact: true }).inputValue()).toContain(url);
  await page.goBack();

  await host.create(url, PROJECT);
  await once("Try again", /messages$/);
  await see("There is no program pytets");
  await leaveNoTime();
  await fill("Check", "true");
  await once("Go on with this check", /messages$/);
  await once("Go on with no time limit", /messages$/);
  await stage("Check: done");

  // A teammate's follow-up changes the diff after it has been read.
  await page.getByRole("region", { name: "sum.js" }).waitFor();
  await tab("Delivery");
  await choose("Deliver as", "branch");
  await task.call("followUpTask", { prompt: script({ run: "touch unread" }, { say: "Added one." }) });
  await see("Added one.");
  await task.done();
  await once("Deliver", /deliver$/);
  await see("The diff has changed since you read it");
  await tab("Changes");
  await see("2 files changed");

  await host.git(url, "config", "receive.hideRefs", "refs/heads");
  await tab("Delivery");
  await fill("Commit message", "Add, at last");
  await once("Deliver", /deliver$/);
  await stage("Deliver: failed");
  await host.git(url, "config", "--unset", "receive.hideRefs");
  await once("Deliver again", /deliver$/);
  await stage("Deliver: done");
  const { delivery } = await task.done();
  expect(await host.git(url, "log", "--format=%H %s", `main..${delivery.branch}`)).toBe(
    `${delivery.commit} Add, at last`,
  );

  await leaveNoTime();
  await fill("Prompt", "One more thing.");
  await once("Send", /messages$/);
  await see("The task ran out of time");
  const { workedMs } = await task.call("updateTask", { timeoutMs: 600_000 });
  await once("Go on for another 10m", /messages$/);
  expect(await task.get()).toMatchObject({ timeoutMs: workedMs + 600_000, check: { command: "true" } });
  expect(await task.prompts()).toHaveLength(7);
  await task.call("deleteTask");
}

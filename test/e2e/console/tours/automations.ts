import { expect, onTestFinished } from "vitest";
import { startGitHub } from "../../../../scripts/mocks/github.ts";
import { deliver, Visitors } from "../../../../scripts/mocks/github-visitors.ts";

export default async function ({ newTeam, visit }) {
  const [team, github] = await Promise.all([newTeam(), startGitHub()]);
  const { paddock } = team;
  onTestFinished(() => github.close());
  const people = new Visitors(github, "acme/site");
  await github.host.create("acme/site");
  // Only the admin token may store a rule that leads to loopback, so the form uses the token that is there.
  await paddock.putEgressRule(github.rule());
  await paddock.setQuota({ owner: paddock.owner, running: 0 });

  const { page, see, fill, choose, follow, once } = await visit(team, { at: "/github" });
  await once("Use a token", /^PUT .*\/v1\/github/);
  const secret = await page.locator(".secret").textContent();
  await deliver((await paddock.getGitHub()).hookUrl, secret, people.openIssue("helper[bot]", "Title", "@paddock go"));
  await see("helper[bot] is a bot.");
  await see("takes the token, as robot");

  await follow("An automation");
  await page.locator('datalist option[value="acme/site"]').waitFor({ state: "attached" });
  await fill("Name", "nightly");
  await choose("Starts on", "cron");
  await fill("Repository", "acme/site");
  await page.locator('datalist option[value="main"]').waitFor({ state: "attached" });
  await fill("Cron line", "0 3 1 1 *");
  await fill("Task", "Tidy up.");
  await page.reload();
  await once("Add automation", /^PUT/);
  await see("next at");
  await once("Run now", /^POST/);
  await see("by hand");
  expect((await paddock.listTasks()).items).toMatchObject([{ labels: { automation: "nightly" } }]);
  await once("Delete", /^DELETE/, { asks: true });
  await see("No automations");

  await follow("Settings");
  await follow("GitHub");
  await once("Disconnect", /^DELETE/, { asks: true });
  await once("Make an app", /^POST/);
  await page.goto(await page.getByRole("link", { name: "Open this link" }).getAttribute("href"));
  await see("Continue to GitHub");
}

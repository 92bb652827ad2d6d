import { expect } from "vitest";

export default async function ({ newTeam, visit }) {
  const team = await newTeam();
  const { page, see, fill, once } = await visit(team, { at: "/webhooks" });
  await fill("Name", "CI");
  await fill("URL", "https://hooks.example.test/secret-path");
  await once("Add webhook", /^PUT/);
  const secret = await page.locator(".secret").textContent();
  await once("New secret", /^PUT/, { asks: true });
  await page.locator(".secret").filter({ hasNotText: secret }).waitFor();
  expect((await team.paddock.listWebhooks()).items).toMatchObject([
    { name: "ci", events: ["task.waiting", "task.done", "task.failed"] },
  ]);

  const member = await visit(team, { token: { role: "member" }, at: "/webhooks" });
  await member.see("Nothing has been sent yet.");
  expect(await member.page.locator("main :is(button, input)").count()).toBe(0);

  await once("Delete", /^DELETE/, { asks: true });
  await see("No webhooks");
}

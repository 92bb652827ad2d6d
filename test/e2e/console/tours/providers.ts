import { expect } from "vitest";

export default async function ({ newTeam, visit, model }) {
  const team = await newTeam();
  const { owner } = await team.paddock.whoAmI();
  await team.paddock.setQuota({ owner, running: 0 });
  for (const name of ["anthropic", "openai"])
    await team.paddock.putEgressRule({ name, hosts: [`api.${name}.com`], upstream: model.url });

  const { page, see, fill, once } = await visit(team);
  await see("none is set yet");
  await page.getByLabel("Task", { exact: true }).fill("Say hello.");
  await once("Start task", /^POST \/v1\/tasks/);
  await see("The agent needs an API key for Anthropic.");
  await fill("Key for Anthropic", "made-up-wrong");
  await once("Save key", /^PUT/);
  await see("Anthropic rejects the API key");
  await fill("Key for Anthropic", ' "made-up" ');
  await once("Save key", /^POST \/v1\/tasks/);
  await page.waitForURL(/#\/tasks\/./);
  expect((await team.paddock.listTasks()).items).toHaveLength(1);

  const settings = await visit(team, { at: "/providers" });
  await settings.fill("Name", "local");
  await settings.fill("URL", model.url);
  await settings.fill("Model", "small");
  await settings.once("Add server", /^PUT/);
  await settings.see("only the admin token");
  await team.paddock.putProvider({ name: "local", url: model.url, model: "small" });
  await settings.page.reload();
  await settings.once("Remove server", /^DELETE/, { asks: true });
  expect((await team.paddock.listProviders()).items.map(({ name }) => name)).not.toContain("local");
}

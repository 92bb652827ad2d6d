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
  // A key goes to the provider that issued it, wherever it is pasted.
  await settings.fill("Key for OpenAI", "sk-ant-made-up");
  await settings.press("Save key", settings.page.getByRole("region", { name: "OpenAI" }));
  await settings.see("Replace the key for Anthropic?");
  await settings.press("Cancel");

  await settings.fill("Name", "local");
  await settings.fill("URL", model.url);
  await settings.fill("Model", "small");
  await settings.fill("Its key", "made-up-and-not-kept");
  expect(await settings.page.evaluate(() => JSON.stringify(localStorage))).toMatch(/^(?!.*not-kept).*small/);
  await settings.once("Add server", /^PUT/);
  await settings.see("only the admin token");
  await team.paddock.putProvider({ name: "local", url: model.url, model: "small" });
  await settings.page.reload();
  await settings.see("local/small");
  await settings.press("Add server");
  await settings.see("Replace the server local?");
  await settings.press("Cancel");
  await settings.once("Remove server", /^DELETE/, { asks: true });
  expect((await team.paddock.listProviders()).items.map(({ name }) => name)).not.toContain("local");
}

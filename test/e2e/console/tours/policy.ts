import { readFile } from "node:fs/promises";
import { expect } from "vitest";

export default async function ({ newTeam, visit }) {
  const team = await newTeam();
  const { page, see, fill, press, once } = await visit(team, { at: "/policy" });
  await page.getByLabel("Forbid allowing every host").check();
  await once("Save limits", /^PUT/);
  await fill("Variables", "STAGE = test\n\nURL=a=b");
  await once("Save defaults", /^PUT/);
  await fill("Repositories with more defaults", "acme/*");
  await once("Add repositories", /^PUT/);
  await page.getByRole("region", { name: "acme/*" }).getByLabel("Hosts").fill("a.test, b.test");
  await once("Save", /^PUT/);
  await expect
    .poll(() => team.paddock.getPolicy())
    .toEqual({
      limits: { anyHost: false },
      defaults: { env: { STAGE: "test", URL: "a=b" } },
      repos: { "acme/*": { egress: { allow: ["a.test", "b.test"] } } },
    });
  await once("Remove", /^PUT/, { asks: true });

  await expect(team.paddock.createSandbox({ egress: { allow: ["*"] } })).rejects.toThrow("anyHost");
  await page.getByRole("link", { name: "Activity" }).click();
  await see("Set the policy");
  await page.getByLabel("Only refusals").check();
  await press("Filter");
  await page.getByText("Set the policy").first().waitFor({ state: "detached" });
  await see("Create a sandbox: allow *");
  const [download] = await Promise.all([page.waitForEvent("download"), press("Export JSON lines")]);
  expect(JSON.parse(await readFile(await download.path(), "utf8"))).toMatchObject({ code: "forbidden" });
}

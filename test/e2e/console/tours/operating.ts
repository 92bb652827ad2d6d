import { expect } from "vitest";
import { createClient } from "../../../../src/client/index.ts";
import { platform } from "../../support/paddock.ts";

export default async function ({ newTeam, visit }) {
  const team = await newTeam();
  const { owner } = await team.paddock.whoAmI();
  const { page, see, press, follow } = await visit(team, { at: "/overview" });
  await see("0 running · 0 failed");

  await follow("Settings");
  await follow("Data");
  const [download] = await Promise.all([page.waitForEvent("download"), press("Export")]);
  expect(download.suggestedFilename()).toBe(`${owner}.tar`);

  // The admin token outlives the owner, so the page stays signed in to the end.
  const admin = await visit({ paddock: { createToken: () => platform } }, { at: "/secret-key" });
  await admin.once("Rotate", /^POST/);
  await admin.see("There is no new key to move to");
  await admin.press("Close");
  await admin.page.goto(`/#/data?owner=${owner}`);
  await admin.fill("Type the owner's name", owner);
  await admin.once("Delete everything", /^DELETE/);
  await admin.see("Nothing of it is left");
  await expect(createClient(platform).exportOwner({ owner })).rejects.toMatchObject({ code: "not_found" });
}

import { expect } from "vitest";
import { createClient } from "../../../../src/client/index.ts";
import { randomId } from "../../../../src/protocol/ids.ts";
import { platform } from "../../support/paddock.ts";

export default async function ({ visit }) {
  const [admin, owner] = [createClient(platform), randomId()];
  await admin.setQuota({ owner, running: 1 });
  const asAdminToken = { paddock: { createToken: () => platform } };
  const { page, see, fill, press, once } = await visit(asAdminToken, { at: "/secret-key" });
  await once("Rotate", /^POST/);
  await see("There is no new key to move to");
  await press("Close");

  await page.goto(`/#/data?owner=${owner}`);
  const [download] = await Promise.all([page.waitForEvent("download"), press("Export")]);
  expect(download.suggestedFilename()).toBe(`${owner}.tar`);
  await fill("Type the owner's name", owner);
  await once("Delete everything", /^DELETE/);
  await see(/are being deleted|Nothing of it is left/);
}

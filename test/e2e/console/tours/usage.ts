import { expect } from "vitest";
import { platform } from "../../support/paddock.ts";

export default async function ({ newTeam, visit }) {
  const team = await newTeam();
  const { page, see, fill, once } = await visit(team, { at: "/prices" });
  await fill("Model", "acme/coder*");
  await fill("Input", "0.5");
  await fill("Output", "2");
  await once("Set price", /^PUT/);
  await see("Input $0.5 · Output $2");
  expect(await team.paddock.getPrice({ model: "acme/coder-2" })).toMatchObject({ input: 0.5, source: "owner" });
  await once("Delete", /^DELETE/, { asks: true });

  const admin = await visit({ paddock: { createToken: () => platform } }, { at: "/usage" });
  await admin.fill("Owner", team.paddock.owner);
  await admin.fill("Dollars a month", "250");
  await admin.once("Set quota", /^PUT/);
  await page.getByRole("link", { name: "Usage" }).click();
  await see("$0.00 of $250.00");
  await admin.fill("Owner", team.paddock.owner);
  await admin.once("Set quota", /^PUT/, { asks: true });
  await page.getByText("This month's quota").waitFor({ state: "detached" });
}

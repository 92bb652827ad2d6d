import { expect } from "vitest";

export default async function ({ newTeam, visit }) {
  const team = await newTeam();
  const { page, see, once } = await visit(team, { at: "/location" });
  await page.getByRole("combobox", { name: "Region" }).selectOption("weur");
  await once("Set region", /^PUT/);
  await see("Where new sandboxes run: Western Europe");
  expect((await team.paddock.whoAmI()).location).toBe("weur");
}

import { expect } from "vitest";

export default async function ({ newTeam, visit }) {
  const team = await newTeam();
  await team.paddock.putPerson({ who: "@acme.test", role: "viewer" });
  const { page, see, fill, follow, once } = await visit(team, { at: "/people" });
  const row = (text) => page.getByRole("listitem").filter({ hasText: text });
  await fill("Who", "Bob@acme.test");
  await once("Add", /^PUT/);
  const within = row("bob@acme.test");
  await within.getByLabel("Role").selectOption("viewer");
  await once("Change", /^PUT/, { within });
  await once("Remove", /^DELETE/, { within, asks: true });
  await once("Let in again", /^PUT/, { within });
  expect((await team.paddock.listPeople()).items[1]).toEqual({ who: "bob@acme.test", role: "viewer" });

  await follow("Tokens");
  await fill("Name", "nightly");
  await once("Create token", /^POST/);
  await see("shown only once");
  await once("Revoke", /^DELETE/, { within: row("nightly"), asks: true });
  await row("nightly").waitFor({ state: "detached" });
}

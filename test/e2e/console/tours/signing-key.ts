import { expect } from "vitest";

export default async function ({ newTeam, visit }) {
  const team = await newTeam();
  const { see, fill, once } = await visit(team, { at: "/signing-key" });
  await fill("Committer's name", "Acme bot");
  await fill("Address of its account on the git host", "bot@acme.test");
  await once("Sign as this committer", /^POST/);
  await see("Acme bot <bot@acme.test>");
  const { publicKey, committer } = await team.paddock.getSigningKey();
  expect(committer).toEqual({ name: "Acme bot", email: "bot@acme.test" });
  await see(publicKey);
  await once("Delete key", /^DELETE/, { asks: true });
  await see("Commits are not signed");
}

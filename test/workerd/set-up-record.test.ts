import { expect, test } from "vitest";
import { noteSetUp } from "../../src/sandbox/repository/set-up.ts";

test("a save's late word on what an install wrote does not undo the word at that install's end", async () => {
  const entry = { rules: {} };
  const checkouts = { place: () => ({}), at: () => entry, changeRules: (_, rules) => Object.assign(entry, { rules }) };
  const [early, late] = [
    ["early.txt", "100644 a"],
    ["late.txt", "100644 b"],
  ];
  const forSave = Promise.withResolvers();
  const saving = noteSetUp({ call: () => forSave.promise }, checkouts, "/workspace");
  await noteSetUp({ call: async () => ({ setUp: [early, late] }) }, checkouts, "/workspace");
  forSave.resolve({ setUp: [early] });
  await saving;
  expect(entry.rules.setUp).toEqual([early, late]);
});

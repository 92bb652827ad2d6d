import { expect, test } from "vitest";
import { commitMessageFor, describeChanges } from "../../../src/protocol/describe-changes.ts";

const files = (change, ...paths) => paths.map((path) => ({ path, change }));

test.for([
  [files("modified", "src/form.ts"), "Update src/form.ts"],
  [[{ path: "b.ts", from: "a.ts", change: "renamed" }], "Rename a.ts to b.ts"],
  [files("added", "src/a/x.ts", "src/ab/y.ts"), "Add a/x.ts and ab/y.ts in src"],
  [[...files("added", "a"), ...files("deleted", "b", "c")], "Update a, b and c"],
  [files("deleted", ...Array.from({ length: 30 }, (_, n) => `old/${n}.txt`)), "Remove 0.txt and 29 more files in old"],
  [files("added", "x".repeat(300)), "Add 1 file"],
])("a title names the files as exactly as fits: %#", ([changed, title]) => {
  expect(describeChanges(changed).title).toBe(title);
});

test("a file's name cannot add a line to the message", () => {
  expect(commitMessageFor(files("added", "a", "b\n\nSigned-off-by: Boss"))).toBe(
    "Add a and b  Signed-off-by: Boss\n\n- Add a\n- Add b  Signed-off-by: Boss",
  );
});

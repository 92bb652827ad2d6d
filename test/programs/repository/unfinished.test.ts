import { expect, test } from "vitest";
import { failureOf, newRepository, sh, tool, write } from "./support.ts";

/** `main` and `side` have each changed the one line of a.txt, and `side` has a second commit. */
function diverged() {
  const path = newRepository({ "a.txt": "first\n" });
  sh(
    path,
    `git checkout -qb side; echo side > a.txt; git commit -qam side; echo b > b.txt; git add .; git commit -qm b
    git checkout -q main; echo main > a.txt; git commit -qam main`,
  );
  return path;
}

test.for([
  ["git merge side", "merge", ["a.txt"]],
  ["git merge side || git checkout --ours a.txt; git add .", "merge", []],
  ["git rebase side", "rebase", ["a.txt"]],
  ["git rebase --apply side", "rebase", ["a.txt"]],
  ["git cherry-pick side~", "cherry-pick", ["a.txt"]],
  ["git cherry-pick side~ side || echo both > a.txt; git commit -qam both", "cherry-pick", []],
  ["git revert side~", "revert", ["a.txt"]],
  ["git format-patch -1 side~ --stdout | git am", "am", []],
  ["git bisect start", "bisect", []],
  ["git merge --squash side", null, ["a.txt"]],
  ["echo x > a.txt; git stash; git checkout side; git stash pop", null, ["a.txt"]],
  ["git merge side || git commit -qam 'Markers and all'", null, ["a.txt"]],
  ["git merge side || git reset", null, ["a.txt"]],
  ["git merge side || git reset; git branch -D side; echo more >> a.txt; sed -i 's/$/\\r/' a.txt", null, ["a.txt"]],
])("after `%s` the status says what is unfinished", ([script, operation, unmerged]) => {
  const path = diverged();
  sh(path, `${script} || true`);
  expect(tool("status", { path }).unfinished).toEqual({ operation, unmerged });
});

test("an unfinished merge is neither committed nor pushed, and can be completed", () => {
  const path = diverged();
  const committing = { path, message: "Work" };
  const state = "git merge side || true; git rev-parse HEAD; git status --porcelain; cat a.txt";
  const before = sh(path, state).split("result.\n")[1];
  const refusal = { code: "conflict", message: expect.stringMatching(/merge is unfinished.*a\.txt/) };
  expect(failureOf("commit", committing)).toEqual(refusal);
  expect(failureOf("planPush", { path })).toEqual(refusal);
  expect(sh(path, state)).toBe(before);

  sh(path, "echo both > a.txt; git commit -qam both; echo c > c.txt");
  expect(tool("commit", committing).created).toBe(true);
});

test("markers that git has forgotten stop a push, even in a file that both sides added and that is committed", () => {
  const path = diverged();
  const place = { path, checkouts: [{ path, base: sh(path, "git rev-parse HEAD") }] };
  sh(
    path,
    `echo mine > b.txt; git add .; git commit -qm mine
    git merge side || git reset -q; git checkout a.txt; git commit -qam 'Markers and all'`,
  );
  expect(failureOf("planPush", place)).toEqual({
    code: "conflict",
    message: expect.stringContaining("markers: b.txt."),
  });
});

test("markers are text in a new file, in one that had them, and where .gitattributes says so", () => {
  const example = "<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> main\n";
  const path = newRepository({ "old.md": example, "guide.md": "" });
  write(path, { "old.md": `More\n${example}`, "fixture.txt": example, "guide.md": example });
  expect(tool("status", { path }).unfinished.unmerged).toEqual(["guide.md"]);
  write(path, { ".gitattributes": "guide.md conflict-marker-size=32\n" });
  expect(tool("status", { path }).unfinished).toBeNull();
});

test("a conflict in a submodule counts", () => {
  const path = newRepository({ "top.txt": "" });
  sh(path, `git submodule -q add ${diverged()} lib; git commit -qm lib; git -C lib merge origin/side || true`);
  expect(tool("status", { path }).unfinished).toEqual({ operation: "merge", unmerged: ["lib/a.txt"] });
});

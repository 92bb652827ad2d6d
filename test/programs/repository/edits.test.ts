import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { expect, test } from "vitest";
import { changedPaths, contents, copyOf, diff, started } from "./patches.ts";
import { failureOf, newFolder, newRepository, publish, sh, tool, write } from "./support.ts";

const LINES = Array.from({ length: 12 }, (_, line) => `line ${line}\n`).join("");
const SPIES = `for hook in post-checkout post-merge post-index-change reference-transaction pre-commit post-commit; do
  printf '#!/bin/sh\\ntouch .git/ran' > .git/hooks/$hook; done; chmod +x .git/hooks/*
  echo '* filter=spy' > .git/info/attributes; git config filter.spy.smudge 'touch .git/ran; cat'`;

function apply(place, patch, more = {}) {
  return tool("applyPatch", { ...place, file: join(newFolder({ patch }), "patch"), ...more });
}

function cloneOf(url) {
  const path = newFolder();
  sh(path, `git clone -q --recurse-submodules ${url}.git .`);
  return path;
}

function at(path, base, setUp = []) {
  return { path, checkouts: [{ path, base, rules: { setUp } }] };
}

test("a diff of every kind of change, applied to a copy, gives the same files and the same diff", () => {
  const origin = newRepository({
    ".gitattributes": "*.bat eol=crlf\n",
    ".gitignore": "*.log\n",
    "run.bat": LINES,
    "old.txt": LINES.toUpperCase(),
    "folder/a": "a\n",
    file: "file\n",
  });
  const library = publish(newRepository({ "lib.bat": LINES }), "edited-library");
  sh(origin, `for name in lib dropped; do git submodule -q add ${library}.git $name; done; git commit -qm libraries`);
  const path = cloneOf(publish(origin, "edited"));
  write(path, { "installed.log": "stays" });
  const [fork, place] = [copyOf(path), started(path)];
  write(path, { "image.bin": randomBytes(3000), "crlf.txt": "a\r\nb\r\n", "lf.md": "a\n", "forced.log": "" });
  sh(
    path,
    `git add -f forced.log; sed -i 's/line 1/one/' run.bat lib/lib.bat; mv old.txt new.txt; rm -r folder file dropped
    ln -s new.txt folder; mkdir file; echo odd > "file/$(printf 'a\\t"b\\377')"; chmod +x run.bat
    echo '*.md eol=crlf' >> .gitattributes; echo '*.md' >> .gitignore`,
  );
  const patch = diff(place);
  sh(fork, SPIES);
  apply(started(fork), patch);
  apply(started(fork), patch);
  expect(contents(fork)).toBe(contents(path));
  expect(diff(started(fork)).equals(patch)).toBe(true);
  sh(fork, "test ! -e .git/ran");
});

test("a patch that does not apply, or would overwrite other work, changes nothing", () => {
  const path = newRepository({ "a.txt": "old\n", "b.txt": "old\n" });
  const place = started(path);
  sh(path, "echo new | tee a.txt b.txt");
  const patch = String(diff(place));
  sh(path, "git checkout -q .; echo mine > b.txt");
  const before = contents(path);
  expect(() => apply(place, patch)).toThrow(/b\.txt has changes of its own/);
  for (const bad of [patch.replace("-old", "-other"), patch.replaceAll("a.txt", ".git/x"), "no patch"]) {
    expect(() => apply(place, bad)).toThrow(/does not apply/);
  }
  apply(place, "");
  expect(contents(path)).toBe(before);
});

test("with a base, the checkout and its submodules first move to that commit, and what was installed stays", () => {
  const library = newRepository({ "lib.txt": "one\n" });
  const origin = newRepository({ ".gitignore": "built\n", "a.txt": "one\n", "gone.txt": "" });
  sh(origin, `git submodule -q add ${publish(library, "moving-library")}.git lib; git commit -qm library`);
  const url = publish(origin, "moving");
  const fork = cloneOf(url);
  write(fork, { built: "stays" });
  sh(origin, "cd lib; echo two > lib.txt; git commit -qam two; git push -q origin HEAD:main");
  const base = sh(
    origin,
    "git rm -q gone.txt .gitignore; git commit -qam next; git push -q origin main; git rev-parse HEAD",
  );
  sh(origin, "echo work >> a.txt");
  const patch = diff(started(origin));

  expect(() => apply(started(fork), patch, { url, base: "f".repeat(40) })).toThrow(/Neither/);
  const moved = at(fork, base, apply(started(fork), patch, { url, base }).setUp);
  expect(diff(moved).equals(patch)).toBe(true);
  expect(sh(fork, "git status --porcelain; cat lib/lib.txt")).toBe(" M a.txt\n?? built\ntwo");
});

test("a merge brings a branch's changes into the work, names its conflicts, and can be repeated and committed", () => {
  const names = ["both", "clash", "they-delete", "we-delete", "renamed", "theirs"];
  const origin = newRepository({
    ...Object.fromEntries(names.map((name) => [name, `${name}\n${LINES}`])),
    binary: "\0",
  });
  const url = publish(origin, "merged");
  const path = cloneOf(url);
  const place = { ...started(path), url };
  const from = place.checkouts[0].base;
  sh(
    origin,
    `sed -i 's/line 0/theirs/' both clash we-delete renamed theirs; rm they-delete; printf '\\0t' > binary
    mkdir swap; echo t | tee swap/a other; git add -A; git commit -qm theirs; git push -q origin main`,
  );
  sh(
    path,
    `sed -i 's/line 9/ours/' both they-delete; sed -i 's/line 0/ours/' clash; rm we-delete; printf '\\0o' > binary
    mv renamed moved; git checkout -q --orphan elsewhere; git commit -qam ours; mkdir other; echo o | tee swap other/a
    ${SPIES}`,
  );
  expect(tool("fetchBranch", { ...place, branch: "nope" })).toEqual({ commit: null });
  const to = tool("fetchBranch", { ...place, branch: "main" }).commit;
  expect(to).toBe(sh(origin, "git rev-parse HEAD"));

  const conflicts = ["binary", "clash", "other", "swap", "they-delete", "we-delete"];
  expect(tool("merge", { ...place, from, to, base: to }).conflicts.sort()).toEqual(conflicts);
  expect(sh(path, "grep -c 'theirs$\\|ours$' both moved they-delete; cat binary swap other/a; sed -n 2,6p clash")).toBe(
    "both:2\nmoved:1\nthey-delete:1\n\0oo\no\n<<<<<<< work\nours\n=======\ntheirs\n>>>>>>> incoming",
  );
  const [after, moved] = [contents(path), { ...at(path, to), url }];
  expect(tool("merge", { ...moved, from, to, base: to }).conflicts.sort()).toEqual(conflicts);
  expect(contents(path)).toBe(after);
  expect(changedPaths(moved)).not.toContain("theirs");

  expect(failureOf("commit", { ...moved, message: "Merge" }).message).toContain("conflict markers: clash.");
  sh(path, "sed -i '/^[<=>]/d' clash");
  const { commit, tree } = tool("commit", { ...moved, message: "Merge", parents: [from, to] });
  expect(sh(path, "git log -1 --format='%H %T %P'")).toBe(`${commit} ${tree} ${from} ${to}`);
  expect(tool("commit", { ...moved, message: "Again", parents: [commit] })).toEqual({ commit, tree, created: false });
  expect(failureOf("commit", { ...moved, message: "x", parents: ["f".repeat(40)] }).code).toBe("ref_not_found");
  sh(path, "test ! -e .git/ran");
});

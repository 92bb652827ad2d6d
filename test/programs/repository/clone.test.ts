import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { failureOf, HOST, newFolder, newRepository, publish, push, sh, tool } from "./support.ts";

const origin = newRepository({ "a.txt": "1\n" });
sh(
  origin,
  `git tag -a -m one v1; git tag both
   git checkout -qb both; echo 2 > a.txt; git commit -qam two
   git checkout -q --detach main; echo 3 > a.txt; git commit -qam three; git update-ref refs/pull/7/head HEAD
   git checkout -q main; echo 4 > a.txt; git commit -qam four`,
);
const url = publish(origin, "site");
sh(origin, "git push -q origin refs/pull/7/head");
const commitOf = (revision) => sh(origin, `git rev-parse '${revision}^{commit}'`);

function request(changes = {}) {
  return { path: join(newFolder(), "site"), url, submodules: true, reuse: false, ...changes };
}

test.for([
  [undefined, "main", "main", true],
  ["both", "refs/heads/both", "both", false],
  ["refs/heads/both", "refs/heads/both", "both", false],
  ["v1", "v1", undefined, true],
  ["refs/tags/both", "v1", undefined, true],
  [commitOf("v1").slice(0, 8).toUpperCase(), "v1", undefined, true],
  ["pull/7/head", "refs/pull/7/head", undefined, false],
  [commitOf("refs/pull/7/head"), "refs/pull/7/head", undefined, false],
])("the ref %s is checked out", ([ref, revision, branch, merged]) => {
  const asked = request({ ref });
  expect(tool("clone", asked)).toEqual({ base: commitOf(revision), branch, merged, submodules: [], usesLfs: false });
  expect(sh(asked.path, "git rev-parse HEAD; git branch --show-current; git status --porcelain")).toBe(
    `${commitOf(revision)}\n${branch ?? ""}`.trim(),
  );
});

test.for([
  [{ ref: "nope" }, "ref_not_found"],
  [{ ref: "f".repeat(40) }, "ref_not_found"],
  [{ url: `${HOST}/nope` }, "repository_not_found"],
])("a clone of %j fails with %s and leaves no folder", ([changes, code]) => {
  const asked = request(changes);
  expect(failureOf("clone", asked).code).toBe(code);
  expect(existsSync(asked.path)).toBe(false);
});

test("a folder that holds files, or lies behind a link, is refused and left as it was", () => {
  const path = newFolder({ "mine.txt": "mine" });
  expect(failureOf("clone", request({ path })).code).toBe("conflict");
  symlinkSync(newFolder(), join(path, "link"));
  expect(failureOf("clone", request({ path: join(path, "link/site") })).code).toBe("invalid_path");
  expect(sh(path, "ls -A . link/")).toBe(".:\nlink\nmine.txt\n\nlink/:");
});

test("an empty repository is cloned, and can be committed to and pushed", () => {
  const empty = newFolder();
  sh(empty, "git init -q");
  const asked = request({ url: publish(empty, "empty") });
  expect(tool("clone", asked)).toMatchObject({ base: null });
  expect(failureOf("planPush", asked).code).toBe("conflict");
  sh(asked.path, "echo a > a.txt");
  const { commit } = tool("commit", { ...asked, message: "First" });
  expect(push(asked)).toEqual({
    current: "main",
    commit,
    uncommitted: false,
  });
});

test("an earlier clone is moved to another ref, keeping what is installed and no other branch", () => {
  const asked = request();
  tool("clone", asked);
  sh(asked.path, "mkdir node_modules; touch node_modules/kept stray; echo dirty > a.txt");
  tool("clone", { ...asked, ref: "both", reuse: true });
  expect(sh(asked.path, "git for-each-ref --format='%(refname)' refs/heads; cat a.txt; ls . node_modules")).toBe(
    "refs/heads/both\n2\n.:\na.txt\nnode_modules\n\nnode_modules:\nkept",
  );
});

test("submodules are fetched level by level, from relative and ssh URLs", () => {
  publish(newRepository({ "deep.txt": "deep\n" }), "acme/deep");
  const middle = newRepository({ "middle.txt": "" });
  sh(middle, `git submodule -q add ${HOST}/acme/deep.git deep`);
  sh(middle, "git config -f .gitmodules submodule.deep.url git@git.test:acme/deep.git; git commit -qam deep");
  publish(middle, "acme/middle");
  const top = newRepository({ "top.txt": "" });
  sh(top, `git submodule -q add ${HOST}/acme/middle.git 'a b'`);
  sh(top, "git config -f .gitmodules 'submodule.a b.url' ../middle.git");
  sh(
    top,
    `printf '[submodule "stale"]\\r\\npath = stale\\r\\nurl = ../secret.git\\r\\n' >> .gitmodules; git commit -qam middle`,
  );

  const asked = request({ url: publish(top, "acme/top") });
  const { submodules } = tool("clone", asked);
  expect(submodules).toMatchObject([{ path: "a b", url: `${HOST}/acme/middle` }]);
  const nested = tool("fetchSubmodule", submodules[0]);
  expect(nested).toMatchObject([{ path: "deep", url: `${HOST}/acme/deep` }]);
  expect(tool("fetchSubmodule", nested[0])).toEqual([]);
  expect(sh(asked.path, "cat 'a b/deep/deep.txt'; git status --porcelain")).toBe("deep");
});

test("a clone or a worktree inside another repository stays out of it, even for plain git", () => {
  const outer = newRepository({ "a.txt": "" });
  tool("clone", request({ path: join(outer, "deps/[site]") }));
  tool("ensureWorktree", { from: outer, path: join(outer, ".worktrees/s1"), branch: "paddock/s1" });
  expect(sh(outer, "git status --porcelain")).toBe("");
});

test("a worktree whose folder was deleted is made again with its commits, and one that is there is left alone", () => {
  const from = newRepository({ "a.txt": "" });
  const asked = { from, path: join(from, ".worktrees/s1"), branch: "paddock/s1" };
  tool("ensureWorktree", asked);
  sh(asked.path, "touch b.txt; git add .; git commit -qm b");
  expect(tool("ensureWorktree", asked).isNew).toBe(false);
  sh(from, "git clean -qffdx");
  expect(tool("ensureWorktree", asked).isNew).toBe(true);
  expect(sh(asked.path, "git branch --show-current; ls")).toBe("paddock/s1\na.txt\nb.txt");
});

test("a push over other commits is a conflict unless forced, and says what it left out", () => {
  const asked = request();
  tool("clone", asked);
  push(asked);
  sh(asked.path, "git commit -q --amend -m other; touch unsaved");
  expect(() => push(asked)).toThrow(/has commits that this checkout lacks/);
  expect(push({ ...asked, force: true }).uncommitted).toBe(true);
});

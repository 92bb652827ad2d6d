import { join } from "node:path";
import { expect, test } from "vitest";
import { installMissing } from "../../../scripts/local/debian.ts";
import { exclusively } from "../../../scripts/local/shell.ts";
import { applyTo } from "../../../src/cli/delivery/apply.ts";
import { pushFrom, requirePushable } from "../../../src/cli/delivery/push-folder.ts";
import { addOrigin, lines, newFolder, newRepository, read, sandboxOf, sh, write } from "./support.ts";

const BRANCH = "paddock/s";
const push = (folder, work, options = {}) => pushFrom(folder, work, BRANCH, options);
const changesOn = (origin) => sh(origin, `git diff --numstat main ${BRANCH}`).replaceAll("\t", " ").split("\n");

test("a second push adds a commit on top of a colleague's, and each describes its own changes", async () => {
  const top = newRepository({ "app/a.txt": lines(), "app/old.txt": "old\n" });
  const [origin, folder] = [addOrigin(top), join(top, "app")];
  const agent = await sandboxOf(folder);
  await push(folder, agent("sed -i '3s/.*/first/' a.txt; rm old.txt"));
  sh(newFolder(), `git clone -qb ${BRANCH} ${origin} .; echo review >> app/a.txt; git commit -qam Review; git push -q`);

  const second = agent("sed -i '3s/.*/second/' a.txt");
  const { commit } = await push(folder, second);
  expect(sh(origin, `git log --format=%s main..${BRANCH}`).split("\n")).toEqual([
    "Update app/a.txt",
    "Review",
    "Update a.txt and old.txt in app",
  ]);
  expect(sh(origin, `git show ${BRANCH}:app/a.txt`)).toBe(`${lines({ 3: "second" })}review`);
  expect(await push(folder, second)).toMatchObject({ commit, created: false });
  expect(sh(top, "git status --porcelain; git branch")).toBe("* main");

  // The folder gets the second push by a pull, and never the first.
  sh(top, `git pull -q --ff-only origin ${BRANCH}`);
  await applyTo(folder, agent("sed -i '3s/.*/third/' a.txt"));
  expect(read(folder, "a.txt")).toBe(`${lines({ 3: "third" })}review\n`);
});

test("the user's own commits and uncommitted lines are published only with consent", async () => {
  const folder = newRepository({ "a.txt": lines() });
  const origin = addOrigin(folder);
  sh(folder, "echo wip > wip.txt; git add .; git commit -qm WIP; sed -i '9s/.*/uncommitted/' a.txt");
  const agent = await sandboxOf(folder);

  expect(await push(folder, agent("sed -i '12s/.*/agent/' a.txt"))).toMatchObject({ leftOut: 1 });
  expect(changesOn(origin)).toEqual(["1 1 a.txt"]);

  const onTop = agent("echo more >> wip.txt");
  await expect(push(folder, onTop, { branch: "b" })).rejects.toThrow(/wip\.txt.*1 unpushed commit.*--include-unpushed/);
  await expect(push(folder, onTop)).rejects.toThrow(/wip\.txt.*--branch/);
  await push(folder, onTop, { branch: "b", includeUnpushed: true, message: "fix: more" });
  expect(sh(origin, "git log --format=%s main..b")).toBe("fix: more\nWIP");
});

test("what can be known early is refused early", async () => {
  const folder = newRepository({ a: "" });
  sh(folder, `git init -q --bare ${folder}.git; git remote add origin ${folder}.git`);
  await expect(requirePushable(folder, {})).rejects.toThrow("origin has none of your commits");
  await expect(requirePushable(folder, { branch: "a b" })).rejects.toThrow("not a name that git allows");
  await requirePushable(folder, { includeUnpushed: true });
});

test("the commit is signed as the user's own would be, with LF where their git stores LF", async () => {
  const folder = newRepository({ "a.txt": lines(), "kept.txt": lines({}, "\r\n") });
  const [origin, key] = [addOrigin(folder), join(newFolder(), "key")];
  sh(folder, `git config core.autocrlf true; rm a.txt; git checkout -q a.txt; ssh-keygen -qt ed25519 -N '' -f ${key}`);
  sh(folder, `git config gpg.format ssh; git config user.signingKey ${key}; git config commit.gpgsign yes`);
  const agent = await sandboxOf(folder);

  await push(folder, agent("sed -i s/line.12/agent/ *.txt; echo end >> a.txt; printf 'n\\r\\n' > new.txt"));
  expect(changesOn(origin)).toEqual(["2 1 a.txt", "1 1 kept.txt", "1 0 new.txt"]);
  expect(sh(origin, `git grep -l $'\\r' ${BRANCH}`)).toBe(`${BRANCH}:kept.txt`);
  expect(sh(origin, `git cat-file commit ${BRANCH}`)).toContain("BEGIN SSH SIGNATURE");
});

test("CI definitions need consent, and a submodule or a stranger's branch is never overwritten", async () => {
  const folder = newRepository({ "a.txt": "a\n" });
  sh(folder, `git submodule -q add ${newRepository({ "lib.txt": "lib\n" })} lib; git commit -qm Lib`);
  const origin = addOrigin(folder);
  sh(origin, "git branch theirs $(git commit-tree -p main -m Theirs main^{tree})");
  const agent = await sandboxOf(folder);

  const work = agent("mkdir -p .github/workflows; echo 'on: push' > .github/workflows/ci.yml");
  await expect(push(folder, work)).rejects.toThrow(/\.github\/workflows\/ci\.yml.*--allow-ci-changes/);
  await expect(push(folder, work, { allowCiChanges: true, branch: "theirs" })).rejects.toThrow("theirs has other work");
  await push(folder, work, { allowCiChanges: true });
  await expect(push(folder, agent("echo new > lib/new.txt"))).rejects.toThrow("would replace lib");
  await expect(push(folder, agent("echo more >> lib/lib.txt"))).rejects.toThrow("lib/lib.txt");
  expect(changesOn(origin)).toEqual(["1 0 .github/workflows/ci.yml"]);
});

test("the user's filters apply, and a file that belongs in Git LFS is never pushed raw", async () => {
  const folder = newFolder({ ".gitattributes": "*.enc filter=rot\n*.png filter=lfs\n", "a.enc": "one\n" });
  sh(folder, "git init -q; for way in clean smudge; do git config filter.rot.$way 'tr a-z n-za-m'; done");
  sh(folder, "git add .; git commit -qm first");
  const origin = addOrigin(folder);
  const agent = await sandboxOf(folder);

  await push(folder, agent("echo two >> a.enc"));
  expect(sh(origin, `git show ${BRANCH}:a.enc`)).toBe("bar\ngjb");
  await expect(push(folder, agent("printf '\\211PNG\\0' > logo.png"))).rejects.toThrow(/logo\.png in Git LFS/);
});

test("with Git LFS, pointers and objects are pushed", async () => {
  await exclusively("apt", () => installMissing({ "git-lfs": "git-lfs" }, "for the tests of pushing"));
  const folder = newRepository({ ".gitattributes": "*.png filter=lfs -text\n" });
  const origin = addOrigin(folder);
  sh(folder, "git lfs install --local; git config core.hooksPath /dev/null");
  write(folder, { "old.png": "\0old" });
  sh(folder, "git add .; git commit -qm Logo; git lfs push origin main; git push -q origin main");

  await push(folder, (await sandboxOf(folder))("printf '\\0new' > new.png; printf er >> old.png"));
  expect(sh(origin, `git show ${BRANCH}:new.png ${BRANCH}:old.png | grep size`)).toBe("size 4\nsize 6");
  expect(sh(origin, "find lfs/objects -type f | xargs cat | tr '\\0' '\\n' | sort")).toBe("\nnew\nold\nolder");
});

test("a file that git stores as UTF-8 stays UTF-16 on disk", async () => {
  const top = newRepository({
    "win/.gitattributes": "*.ps1 text working-tree-encoding=UTF-16LE-BOM eol=crlf\n",
    "win/a.ps1": Buffer.from(`\ufeff${lines({}, "\r\n")}`, "utf16le"),
  });
  const [origin, folder] = [addOrigin(top), join(top, "win")];
  const work = (await sandboxOf(folder))("printf '\\351\\0\\r\\0\\n\\0' >> a.ps1");

  await push(folder, work);
  await applyTo(folder, work);
  expect(sh(origin, `git show ${BRANCH}:win/a.ps1`)).toBe(`${lines()}é`);
  expect(Buffer.from(read(folder, "a.ps1"), "latin1").toString("utf16le")).toBe(`\ufeff${lines({}, "\r\n")}é\r\n`);
});

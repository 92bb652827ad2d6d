import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { expect, test } from "vitest";
import { limits } from "../../../src/protocol/limits/index.ts";
import { contents, copyOf, diff, expectToApply, started } from "./patches.ts";
import { failureOf, newFolder, newRepository, publish, sh, tool, write } from "./support.ts";

const POEM = Array.from({ length: 30 }, (_, line) => `line ${line}\n\n`).join("");

function changeEverything(path) {
  write(path, {
    "poem.txt": `${POEM}more`,
    "new/ünï code.txt": "a\r\nb\r\n",
    "image.bin": randomBytes(5000),
    empty: "",
  });
  write(path, { "latin1.txt": Buffer.from("caf\xe9\n", "latin1") });
  sh(path, `git mv old.txt moved.txt; git commit -qm moved; rm gone.txt; chmod +x run.sh; ln -s poem.txt link`);
  sh(path, `git add image.bin; echo odd > "$(printf 'a\\tb\\377')"`);
}

const FILES = {
  "poem.txt": POEM,
  "old.txt": POEM.toUpperCase(),
  "gone.txt": "x\n",
  "run.sh": "true\n",
  "image.bin": "\0\x01",
};

test("a diff holds committed, staged and untracked changes of every kind, and changes nothing in .git", () => {
  const path = newRepository(FILES);
  const [before, place] = [copyOf(path), started(path)];
  changeEverything(path);
  const gitFolder = contents(join(path, ".git"));
  const patch = diff(place);
  expect(contents(join(path, ".git"))).toBe(gitFolder);
  expect(String(patch)).toContain("rename from old.txt\nrename to moved.txt");
  expectToApply(patch, before, path);
});

test("no setting of the repository or the sandbox changes a byte of the diff", () => {
  const path = newRepository(FILES);
  const place = started(path);
  changeEverything(path);
  const plain = diff(place);
  const settings = `diff.noprefix=true diff.mnemonicPrefix=true color.ui=always diff.external=false diff.context=0
    diff.renames=false diff.relative=true diff.suppressBlankEmpty=true diff.shout.textconv=rev core.abbrev=4
    core.autocrlf=input core.safecrlf=true core.fileMode=false core.quotePath=false core.splitIndex=true`;
  sh(path, `git update-index --assume-unchanged poem.txt; git update-index --skip-worktree run.sh`);
  sh(path, `for each in ${settings.replace("\n", "").replaceAll("\n", " ")}; do git config \${each/=/ }; done`);
  write(path, { ".git/info/attributes": "*.txt diff=shout\n" });
  const variables = { GIT_DIFF_OPTS: "-u0", GIT_DIR: "/nowhere", GIT_LITERAL_PATHSPECS: "1" };
  expect(String(diff({ ...place, path: join(path, "new") }, variables))).toBe(String(plain));
});

test("nothing that the agent can write passes source code off as binary", () => {
  const names = ["info.js", "tree.js", "home.js", "driver.js", "large.js"];
  const path = newRepository({ ...Object.fromEntries(names.map((name) => [name, "old\n"])), "large.js": POEM });
  const HOME = newFolder({
    ".config/git/attributes": "home.js -diff\n",
    ".gitconfig": "[core]\nbigFileThreshold = 100\n",
    ".local/bin/git": "#!/bin/sh\nexit 1\n",
  });
  write(path, { ".git/info/attributes": "info.js -diff\ndriver.js diff=x\n", ".gitattributes": "tree.js binary\n" });
  sh(path, `git config diff.x.binary true; echo 'evil()' | tee -a *.js; chmod +x ${HOME}/.local/bin/git`);
  const variables = { HOME, PATH: `${HOME}/.local/bin:${process.env.PATH}` };
  expect(String(diff({ path }, variables)).match(/^\+evil\(\)$/gm)).toHaveLength(names.length);
  expect(tool("status", { path }, variables).files.map(({ additions }) => additions)).toEqual([1, 1, 1, 1, 1, 1]);
});

test("a repository with SHA-256 names has a diff", () => {
  const path = newFolder({ "a.txt": "a\n" });
  sh(path, "git init -q --object-format=sha256");
  expect(String(diff({ path }))).toContain("\n+a\n");
});

test("an edit that keeps a file's size, in the second of its checkout, is seen", () => {
  const path = newRepository({ "a.txt": "one\n" });
  sh(path, "echo two > a.txt; git commit -qam two; echo six > a.txt");
  expect(String(diff({ path }))).toContain("-two\n+six");
});

test("work in a submodule or a nested repository is in the diff as files, and another checkout is not", () => {
  const library = publish(newRepository({ "lib.txt": POEM, "same.txt": "same\n" }), "library");
  const path = newRepository({ "a.txt": "a\n" });
  sh(path, `git submodule -q add ${library}.git vendor/lib; git commit -qm library`);
  const [before, place] = [copyOf(path), started(path)];
  expect(String(diff(place))).toBe("");

  sh(path, "cd vendor/lib; git mv lib.txt renamed.txt; git commit -qm renamed; echo new > new.txt");
  sh(path, "git init -q app; echo app > app/app.txt; git init -q other; echo other > other/other.txt");
  const patch = diff({ ...place, checkouts: [...place.checkouts, { path: join(path, "other"), base: null }] });
  expect(String(patch)).not.toMatch(/other|same\.txt|Subproject/);
  sh(path, "rm -rf other");
  expectToApply(patch, before, path);
});

test("a repository with no commit has every file as new, and a folder with no repository is an error", () => {
  const path = newFolder({ "a.txt": "a\n" });
  expect(failureOf("diff", { path })).toEqual({
    code: "not_found",
    message: expect.stringContaining("no git repository"),
  });
  sh(path, "git init -q");
  expectToApply(diff({ path }), newFolder(), path);
  expect(failureOf("diff", { path, base: "v9" }).code).toBe("ref_not_found");
});

test("a checkout that has lost its .git is not taken for the repository around it", () => {
  const outer = newRepository({ "inner/a.txt": "a\n" });
  const path = join(outer, "inner");
  expect(failureOf("diff", { path, checkouts: [{ path, base: null }] }).code).toBe("not_found");
});

test("status lists each change with its counts", () => {
  const path = newRepository(FILES);
  const place = started(path);
  sh(path, "git mv old.txt moved.txt; rm gone.txt; echo more >> poem.txt; printf '\\0' > new.bin");
  expect(tool("status", place)).toEqual({
    path,
    branch: "main",
    head: place.checkouts[0].base,
    base: place.checkouts[0].base,
    uncommitted: true,
    truncated: false,
    unfinished: null,
    unreadable: [],
    setUp: [],
    revision: expect.any(String),
    files: [
      { path: "gone.txt", change: "deleted", additions: 0, deletions: 1 },
      { path: "moved.txt", from: "old.txt", change: "renamed", additions: 0, deletions: 0 },
      { path: "new.bin", change: "added", additions: null, deletions: null },
      { path: "poem.txt", change: "modified", additions: 1, deletions: 0 },
    ],
  });
  expect(tool("commit", { ...place, message: "# All of it" }).created).toBe(true);
  expect(tool("commit", { ...place, message: "Nothing" }).created).toBe(false);
  expect(sh(path, "git log -1 --format='%s, by %an'")).toBe("# All of it, by Paddock agent");
  expect(tool("status", place)).toMatchObject({ uncommitted: false, files: { length: 4 } });
});

test("a status past its limit says that it was cut", () => {
  const path = newRepository({ "a.txt": "a\n" });
  sh(path, `seq 0 ${limits.statusFiles} | xargs touch`);
  expect(tool("status", { path })).toMatchObject({ truncated: true, files: { length: limits.statusFiles } });
});

test("a commit that would lack a nested repository's files is refused", () => {
  const path = newRepository({ "a.txt": "a\n" });
  sh(path, "git init -q app; echo app > app/app.txt");
  expect(failureOf("commit", { path, message: "App" }).code).toBe("conflict");
});

test("a commit or a push that would lack a submodule's work is refused, and a move to a published commit is not", () => {
  const library = newRepository({ "lib.txt": "one\n" });
  const path = newRepository({ "a.txt": "a\n" });
  sh(path, `git submodule -q add ${publish(library, "kit")}.git lib; git commit -qm library`);
  const place = started(path);
  const committing = { ...place, message: "Work" };
  const refusal = { code: "conflict", message: expect.stringContaining("submodule lib") };

  sh(path, "echo b > b.txt; echo new > lib/new.txt");
  expect(failureOf("commit", committing)).toEqual(refusal);
  sh(path, "cd lib; git add .; git commit -qm local");
  expect(failureOf("commit", committing)).toEqual(refusal);
  expect(sh(path, "git rev-parse HEAD; git diff --cached")).toBe(place.checkouts[0].base);
  sh(path, "git commit -qam 'By the agent'");
  expect(failureOf("planPush", place)).toEqual(refusal);

  sh(path, "git -C lib push -q origin HEAD:refs/heads/next");
  expect(tool("commit", committing).created).toBe(true);
  expect(tool("planPush", place).uncommitted).toBe(false);
});

test.for([
  ["a plain folder", () => newFolder({ ...FILES, "node_modules/x/index.js": "" })],
  ["a clean repository", () => newRepository(FILES)],
  [
    "a repository with uncommitted work",
    () => {
      const path = newRepository(FILES);
      sh(
        path,
        "echo mine >> poem.txt; echo staged > staged.txt; git add staged.txt; git init -q in; echo in > in/in.txt",
      );
      return path;
    },
  ],
])("%s, once registered, is compared with how it was then", ([, make]) => {
  const path = make();
  const { base } = tool("register", { path });
  const [before, place] = [copyOf(path), { path, checkouts: [{ path, base }] }];
  expect(String(diff(place))).toBe("");
  changeEverything(path);
  sh(path, "git reflog expire --expire=now --all; git gc -q --prune=now");
  expectToApply(diff(place), before, path);
});

test("installed packages are left out, unless the repository tracks such a folder", () => {
  const path = newRepository({ "fixtures/node_modules/old.js": "" });
  const { base } = tool("register", { path });
  write(path, { "node_modules/installed.js": "", "fixtures/node_modules/new.js": "" });
  expect(tool("status", { path, base }).files).toMatchObject([{ path: "fixtures/node_modules/new.js" }]);
});

test("registering leaves a repository's branch and index alone, and points origin at https", () => {
  const path = newRepository(FILES);
  sh(path, "echo mine >> poem.txt; git add poem.txt; echo new > new.txt; git remote add origin git@code.test:a/b.git");
  const state = () => sh(path, "git rev-parse HEAD; git status --porcelain");
  const before = state();
  tool("register", { path, url: "https://code.test/a/b" });
  expect(state()).toBe(before);
  expect(sh(path, "git config remote.origin.url")).toBe("https://code.test/a/b.git");
});

test("a signed commit would be built on what was fetched, whatever the agent has committed and merged", () => {
  const path = newRepository({ "a.txt": "a\n" });
  const base = sh(path, "git rev-parse HEAD");
  const settled = () => tool("planCommit", { path, checkouts: [{ path, base }] }).settled;
  const fetched = (name) => `git update-ref refs/remotes/origin/${name} $(git commit-tree -p ${base} -m ${name} HEAD:)`;
  sh(path, `${fetched("main")}; ${fetched("side")}; git commit -q --allow-empty -m own`);
  expect(settled()).toEqual([base]);
  sh(path, "git merge -q --no-edit origin/main");
  expect(settled()).toEqual([sh(path, "git rev-parse origin/main")]);
  sh(path, "git merge -q --no-edit origin/side");
  expect(settled().sort()).toEqual(sh(path, "git rev-parse origin/main origin/side").split("\n").sort());
});

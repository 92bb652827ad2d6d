import { expect, test } from "vitest";
import { changedPaths, copyOf, diff, started } from "./patches.ts";
import { newFolder, newRepository, sh, tool, write } from "./support.ts";

function registered(path, request = {}) {
  const { base, rules } = tool("register", { path, ...request });
  return { path, checkouts: [{ path, base, rules }] };
}

test("the starting commit's .gitignore files leave out just what git would", () => {
  const path = newRepository({
    ".gitignore": "\uFEFF*.log\r\n/top\r\nbuild/\r\n# note\r\n\\#hash\r\nout/*\r\n!out/keep\r\n",
    "a/.gitignore": "!keep.log\n/here\nb/deep\nany/ \n**/x/**\n\\!bang\n/\n",
    "a/b/.gitignore": "*\n!*/\n!*.ts\n!.gitignore",
    "[ü] */.gitignore": "secret\n",
  });
  const names = "x.log keep.log top here deep build/f any/f x/y/f out/f out/keep #hash !bang secret f.ts".split(" ");
  const folders = ["", "a/", "a/b/", "a/c/", "a/b/c/", "[ü] */", "[ü] */c/", "ü b/"];
  write(path, Object.fromEntries(folders.flatMap((folder) => names.map((name) => [folder + name, folder + name]))));
  const byGit = sh(path, "git ls-files -z --others --exclude-standard").split("\0").slice(0, -1);
  expect(changedPaths(started(path)).sort()).toEqual(byGit.sort());
});

test("what a checkout does to files is no change, and an edit is stored as git would store it", () => {
  const lines = "one\ntwo\nthree\n";
  const crlf = lines.replaceAll("\n", "\r\n");
  const path = newRepository({ "kept.auto": crlf, "mixed.bat": "a\r\nb\n", "plain.txt": crlf });
  write(path, {
    ".gitattributes": "*.bat eol=crlf\n*.auto text=auto\n*.id ident\n*.ps1 text working-tree-encoding=UTF-16LE-BOM\n",
    "run.bat": lines,
    "lf.auto": lines,
    "a.id": `$Id$\n${lines}`,
    "a.ps1": Buffer.from(`\uFEFF${lines}`, "utf16le"),
  });
  sh(path, "git add .gitattributes run.bat lf.auto a.*; git commit -qm rules; rm *; git checkout -q .");
  const place = started(path);
  expect(String(diff(place))).toBe("");

  sh(path, "sed -i s/two/2/ run.bat kept.auto plain.txt a.id");
  write(path, {
    "lf.auto": crlf.replace("two", "2"),
    "new.auto": crlf,
    "binary.auto": "\0\r\n",
    "a.ps1": Buffer.from(`\uFEFF${lines.replace("two", "2")}`, "utf16le"),
  });
  const byGit = sh(copyOf(path), "git add -A; git reset -q mixed.bat; git write-tree");
  expect(sh(path, `git rev-parse ${tool("commit", { ...place, message: "Edit" }).commit}^{tree}`)).toBe(byGit);
});

test("an uploaded clone with CRLF on disk and LF in its history keeps LF in diffs and commits", () => {
  const path = newRepository({ "a.txt": "one\ntwo\n", "b.txt": "same\n" });
  sh(path, "rm *; git -c core.autocrlf=true checkout -q .");
  const place = registered(path);
  expect(place.checkouts[0].base).toBe(sh(path, "git rev-parse HEAD"));
  sh(path, "sed -i s/two/2/ a.txt");
  expect(String(diff(place))).toContain("@@\n one\n-two\n+2\n");
  tool("commit", { ...place, message: "Edit" });
  expect(sh(path, "git show --numstat --format=")).toBe("1\t1\ta.txt");
});

test("what an uploaded repository ignores or leaves off the disk is in no diff or commit", () => {
  const path = newRepository({ "a.txt": "a\n", "far/b.txt": "b\n" });
  write(path, { ".git/info/exclude": "notes.md\n", "notes.md": "", "cache/.gitignore": "*\n", "cache/x": "" });
  sh(path, "git sparse-checkout set --sparse-index near");
  const place = registered(path, { ignore: ["/dist/"] });
  write(path, { "notes.md": "more", "dist/out.js": "", "a.txt": "edited\n" });
  expect(changedPaths(place)).toEqual(["a.txt"]);
  tool("commit", { ...place, message: "Edit" });
  expect(sh(path, "git show --name-only --format=; git status --porcelain")).toBe("a.txt");
});

test("a project that starts from nothing goes by the .gitignore that it writes", () => {
  const place = registered(newFolder());
  write(place.path, { ".gitignore": "dist\n", "dist/out.js": "", "index.js": "1" });
  expect(changedPaths(place)).toEqual([".gitignore", "index.js"]);
});

test("the originals are a patch to which the diff applies", () => {
  const path = newRepository({ "edited.txt": "old\n", "gone.bin": "\0", "same.txt": "same\n" });
  const place = started(path);
  sh(path, "echo new > edited.txt; rm gone.bin; echo added > added.txt");
  const other = newFolder();
  sh(other, "git init -q; git apply --cached", diff({ ...place, originals: true }));
  expect(sh(other, "git ls-files")).toBe("edited.txt\ngone.bin");
  expect(sh(other, "git apply --cached; git ls-files", diff(place))).toBe("added.txt\nedited.txt");
});

import { readFileSync } from "node:fs";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { binarySide, createdBy, hasDelta } from "../../../src/console/diff/patch/binary.ts";
import { blocksOf } from "../../../src/console/diff/patch/context.ts";
import { hunksOf, linesOf, textOf } from "../../../src/console/diff/patch/hunks.ts";
import { PatchFiles } from "../../../src/objects/patches/patch-files.ts";
import { diffFileList } from "../../../src/protocol/api/diff-files.ts";
import { limits } from "../../../src/protocol/limits/index.ts";
import { BEFORE, CHANGE } from "./messy-diff.ts";
import { copyOf, diff, expectToApply, started } from "./patches.ts";
import { newFolder, newRepository, sh, tool, write } from "./support.ts";

function opener(patches, chunkBytes = 65_536) {
  return async ({ originals }) => {
    const patch = originals ? patches.originals : patches.patch;
    const starts = Array.from({ length: Math.ceil(patch.length / chunkBytes) }, (_, index) => index * chunkBytes);
    return ReadableStream.from(starts.map((start) => patch.subarray(start, start + chunkBytes)));
  };
}

async function reviewOf(place) {
  const open = opener({ patch: diff(place), originals: diff({ ...place, originals: true }) });
  const { files } = diffFileList.parse(await new PatchFiles().list(open));
  const named = (path) => files.find((file) => file.path === path);
  // A reader that remembers nothing, as after its object has restarted.
  const read = async (path, original) =>
    (await new PatchFiles().read(open, { file: named(path).id, original })).bytes();
  return { open, files, named, read };
}

const folder = newFolder();
sh(folder, `${BEFORE}\ngit init -q; git add -A; git commit -qm first`);
const [before, place] = [copyOf(folder), started(folder)];
sh(folder, CHANGE);
const { open, files, named, read } = await reviewOf(place);
const linesIn = async (path) => hunksOf(textOf(await read(path))).flatMap(linesOf);

test("the list agrees with git's own, and has each file's modes", () => {
  expect(files).toMatchObject(tool("status", place).files);
  expect(named("run.sh")).toMatchObject({ oldMode: "100644", newMode: "100755" });
  expect(named("config")).toMatchObject({ change: "modified", oldMode: "100644", newMode: "120000" });
});

test("files of any name are listed as git lists them, through renames, modes and a submodule", async () => {
  const names = ["a b/c", " lead", "t\tab", "new\nline", "cr\r", 'q" "b', "back\\slash", "é ", "$&", "a/a", "--- x"];
  const each = (prefix, text) =>
    Object.fromEntries(names.map((name) => [prefix + name, `${prefix}${name}\n`.repeat(20) + text]));
  const path = newRepository({ ...each("", ""), ...each("from/", ""), ...each("gone/", "\0") });
  const start = started(path);
  write(path, { ...each("", "more\n"), ...each("from/", "more\n") });
  sh(path, "mv from to; chmod -R +x to; rm -r gone");
  sh(path, `mkdir module; git update-index --add --cacheinfo 160000,${"1".repeat(40)},module`);
  const review = await reviewOf(start);
  expect(review.files).toMatchObject(tool("status", start).files);
  expect(review.files.filter(({ change }) => change === "renamed")).toHaveLength(names.length);
});

test("a moved link, a link in a binary file's place and names that differ in a stray byte each show", async () => {
  const path = newRepository({ "logo.png": "\0image" });
  sh(path, String.raw`mkdir -p a/b; ln -s ../../key a/b/link; echo one > $'x\xe8'; git add -A; git commit -qm more`);
  const [start, copy] = [started(path), copyOf(path)];
  sh(path, String.raw`mv a/b/link link; rm -r a; ln -sf /secret logo.png; rm $'x\xe8'; echo two > $'x\xe9'`);
  const { files } = await reviewOf(start);
  expect(files.map(({ path, change, newMode }) => [path, change, newMode])).toEqual([
    ["a/b/link", "deleted", undefined],
    ["logo.png", "deleted", undefined],
    ["logo.png", "added", "120000"],
    ["x\ufffd", "deleted", undefined],
    ["x\ufffd", "added", "100644"],
    ["link", "added", "120000"],
  ]);
  expect(tool("status", start).files.at(-1)).toMatchObject({ path: "link", change: "added" });
  expectToApply(diff(start), copy, path);
});

test("a text file that gains a NUL byte comes back from its patch and its original", async () => {
  const path = newRepository({ "a.js": `${"let é = 1;\r\n".repeat(200)}no end` });
  const start = started(path);
  sh(path, String.raw`sed -i '1a /*\x00*/ steal();' a.js`);
  const review = await reviewOf(start);
  const patch = await review.read("a.js");
  expect(hasDelta(patch)).toBe(true);
  const after = await binarySide(patch, "new", await createdBy(await review.read("a.js", true)));
  expect(readFileSync(`${path}/a.js`).equals(after)).toBe(true);
});

test("only the large file is cut, and the parts of all others apply", async () => {
  expect(files.filter((file) => file.truncated)).toMatchObject([{ path: "data.csv", additions: 100_000 }]);
  expect((await read("data.csv")).length).toBe(limits.diffTextBytes);
  const copy = copyOf(before);
  for (const { path, truncated } of files) if (!truncated) sh(copy, "git apply --whitespace=nowarn", await read(path));
  expect(sh(copy, `diff -rq --no-dereference -x .git . ${folder} || true`)).toBe(`Only in ${folder}: data.csv`);
});

test("the list is the same however the patch is chunked", async () => {
  const patch = Buffer.concat(
    await Promise.all(["config", "assets/logo.png", "notes.txt ", "empty"].map((path) => read(path))),
  );
  const whole = await new PatchFiles().list(opener({ patch }));
  expect(whole.files).toHaveLength(4);
  for (const size of [1, 2, 7, 11, 12, 50]) expect(await new PatchFiles().list(opener({ patch }, size))).toEqual(whole);
});

test("reading every file after the list takes at most one more pass over the patch", async () => {
  const reader = new PatchFiles();
  let passes = 0;
  const counted = (which) => ++passes && open(which);
  await reader.list(counted);
  await Promise.all(files.map(({ id }) => reader.read(counted, { file: id })));
  expect(passes).toBeLessThanOrEqual(2);
  await expect(reader.read(counted, { file: "0".repeat(32) })).rejects.toMatchObject({ code: "not_found" });
});

test("a list that is too long is cut, and says so", async () => {
  const part = (_, index) => `diff --git a/${index} b/${index}\nold mode 100644\nnew mode 100755\n`;
  const patch = Buffer.from(Array.from({ length: limits.statusFiles + 1 }, part).join(""));
  const list = await new PatchFiles().list(opener({ patch }));
  expect([list.files.length, list.truncated]).toEqual([limits.statusFiles, true]);
});

const EDIT = "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-1\n+2\n";
const PLAIN = "--- a/ci.yml\n+++ b/ci.yml\n@@ -1 +1 @@\n-1\n+2\n";

test.for(
  Object.entries({
    "before the first file": PLAIN + EDIT,
    "after a hunk": EDIT + PLAIN,
    "after a change of mode": `diff --git a/a b/a\nold mode 100644\nnew mode 100755\n\n${PLAIN}`,
    "after a binary file": `diff --git a/a b/a\nindex 1..2 100644\nGIT binary patch\nliteral 0\nHcmV?d00001\n\n${PLAIN}`,
    "under another file's name": `diff --git a/a b/a\n${PLAIN}`,
    "as a copy": "diff --git a/a b/ci.yml\ncopy from a\ncopy to ci.yml\n",
    "as a second mode": "diff --git a/a b/a\nold mode 100644\nnew mode 100644\nnew mode 100755\n",
  }),
)("a patch with a change %s is refused, as the list would not show it", async ([, text]) => {
  const list = (patch) => new PatchFiles().list(opener({ patch: Buffer.from(patch) }));
  expect((await list(`# A remark\n${EDIT}`)).files).toMatchObject([{ path: "a", additions: 1 }]);
  await expect(list(text)).rejects.toMatchObject({ code: "git_failed" });
});

test.for([
  ["spaces", "", " ", "git_failed"],
  ["header", "diff --git a/", "a", "git_failed"],
  ["remark", "#", " ", "limit_exceeded"],
  ["line", `${EDIT}+`, " ", "limit_exceeded"],
  ["lines", EDIT, "+\n", "limit_exceeded"],
  ["files", "", EDIT, "limit_exceeded"],
  ["single bytes", `${EDIT}+`, " ", "limit_exceeded", 1],
])("a reply of endless %s is refused, and its stream is cancelled", async ([, start, unit, code, size = 65_536]) => {
  const chunk = Buffer.from(unit.repeat(size / unit.length));
  let isCancelled = false;
  const endless = new ReadableStream({
    start: (stream) => stream.enqueue(Buffer.from(start)),
    pull: (stream) => stream.enqueue(chunk),
    cancel: () => (isCancelled = true),
  });
  await expect(new PatchFiles().read(async () => endless, { file: "0".repeat(32) })).rejects.toMatchObject({ code });
  expect(isCancelled).toBe(true);
});

test("a reply that is cut off gives an error, and no short list", async () => {
  const cut = new ReadableStream({
    start: (stream) => stream.enqueue(Buffer.from(EDIT)),
    pull: (stream) => stream.error(new Error("Network connection lost.")),
  });
  await expect(new PatchFiles().list(async () => cut)).rejects.toMatchObject({ code: "interrupted" });
});

test("lines keep their endings, and bytes that are not UTF-8 stay apart", async () => {
  expect((await linesIn("endings.txt")).map(({ ending }) => ending)).toEqual(["LF", "LF", "CRLF", "CRLF"]);
  expect((await linesIn("notes.txt ")).at(-1)).toMatchObject({ text: "no end", ending: "none", new: 3 });
  expect((await linesIn("latin.txt")).map(({ text }) => text)).toEqual(["caf\udce9", "caf\udce8"]);
});

test("an image's bytes come back from the patch, whole or as a delta", async () => {
  const same = (bytes, path) => expect(readFileSync(path).equals(bytes), path).toBe(true);
  same(await binarySide(await read("assets/hero.png"), "new"), `${folder}/assets/hero.png`);
  same(await binarySide(await read("assets/gone.png"), "old"), `${before}/assets/gone.png`);
  const [patch, original] = [
    await read("assets/logo.png"),
    await binarySide(await read("assets/logo.png", true), "new"),
  ];
  expect(hasDelta(patch)).toBe(true);
  same(original, `${before}/assets/logo.png`);
  same(await binarySide(patch, "new", original), `${folder}/assets/logo.png`);
});

test("whatever context is revealed, each line has its true number on both sides", async () => {
  const edit = fc.constantFrom("add", "drop", "change", ...Array(25).fill("keep"));
  const cases = Array.from(
    await fc.sample(fc.array(edit, { minLength: 60, maxLength: 120 }), { seed: 1, numRuns: 25 }),
    (edits) => ({
      old: edits.map((_, at) => `line ${at}`),
      new: edits.flatMap(
        (kind, at) => ({ add: ["new", `line ${at}`], drop: [], change: ["other"] })[kind] ?? `line ${at}`,
      ),
    }),
  );
  const sideOf = (side) => Object.fromEntries(cases.map((each, index) => [index, `${each[side].join("\n")}\n`]));
  const path = newRepository(sideOf("old"));
  const start = started(path);
  sh(path, `cp ${newFolder(sideOf("new"))}/* .`);
  const review = await reviewOf(start);
  expect(review.files.length).toBeGreaterThan(20);

  for (const { path: name } of review.files) {
    const [hunks, original] = [
      hunksOf(textOf(await review.read(name))),
      hunksOf(textOf(await review.read(name, true))).flatMap(linesOf),
    ];
    for (const amount of [0, 2, 1000]) {
      const revealed = Array(hunks.length + 1).fill({ first: amount, last: amount });
      const blocks = blocksOf(hunks, { original, revealed, mayGoOn: true });
      const hidden = blocks.reduce((sum, block) => sum + block.hidden, 0);
      for (const side of ["old", "new"]) {
        const lines = blocks.flatMap((block) => block.lines).filter((line) => line[side]);
        expect(lines.map(({ text }) => text)).toEqual(lines.map((line) => cases[name][side][line[side] - 1]));
        expect(lines.length + hidden).toBe(cases[name][side].length);
      }
    }
  }
});

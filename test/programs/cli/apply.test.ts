import { expect, test } from "vitest";
import { applyTo } from "../../../src/cli/delivery/apply.ts";
import { lines, newFolder, newRepository, read, sandboxOf, sh, write } from "./support.ts";

const crlf = (replaced) => lines(replaced, "\r\n");

test("the user's edits are merged with the agent's, and follow a renamed file", async () => {
  const moved = lines({ 1: "moved" });
  const folder = newRepository({ "a.txt": lines(), "old.txt": moved, "run.sh": "a\n", "gone é": "x", folder: "f" });
  const agent = await sandboxOf(folder);
  const work = agent(`sed -i '12s/.*/agent/' a.txt; mv old.txt new.txt; chmod +x run.sh; rm gone* folder
    mkdir folder; printf '\\0\\377' > folder/$'caf\\xe9'; ln -s a.txt link`);
  write(folder, { "a.txt": lines({ 9: "mine" }), "old.txt": `${moved}mine\n`, "run.sh": "mine\n" });

  await applyTo(folder, work);
  expect(read(folder, "a.txt")).toBe(lines({ 9: "mine", 12: "agent" }));
  expect(read(folder, "new.txt")).toBe(`${moved}mine\n`);
  expect(
    sh(folder, "ls; test -x run.sh; cat run.sh; readlink link; od -An -tx1 folder/$'caf\\xe9'").split("\n"),
  ).toEqual(["a.txt", "folder", "link", "new.txt", "run.sh", "mine", "a.txt", " 00 ff"]);
  expect(sh(folder, "git diff --cached --name-only")).toBe("");
});

test("a conflict names its files and changes nothing, unless markers are asked for", async () => {
  const folder = newFolder({ "a.txt": lines(), "b.txt": "b\n", "c.bin": "\0c", "d.txt": "d\n", ".env": "KEY=mine\n" });
  const agent = await sandboxOf(folder);
  const work = agent("sed -i '9s/.*/agent/' a.txt; echo agent > b.txt; echo 1 >> c.bin; rm d.txt; echo KEY= > .env");
  write(folder, { "a.txt": lines({ 9: "mine" }), "c.bin": "\0mine", "d.txt": "mine\n" });

  await expect(applyTo(folder, work)).rejects.toThrow("conflict in .env, a.txt, c.bin and d.txt");
  expect(sh(folder, "cat .env b.txt d.txt")).toBe("KEY=mine\nb\nmine");

  expect((await applyTo(folder, work, { withConflicts: true })).conflicts).toHaveLength(4);
  expect(read(folder, "a.txt")).toMatch(/<{7} yours\nmine\n={7}\nagent\n>{7}/);
  expect(["b.txt", "c.bin", "d.txt"].map((path) => read(folder, path))).toEqual(["agent\n", "\0mine", "mine\n"]);
});

test("nothing is written through a link, or over a folder that has the user's files", async () => {
  const [folder, outside] = [newFolder({ "a.txt": "a\n" }), newFolder()];
  const work = (await sandboxOf(folder))("echo new > a.txt; mkdir out; echo x > out/x; echo x > notes");
  sh(folder, `ln -s ${outside} out; mkdir notes; touch notes/mine`);

  await expect(applyTo(folder, work)).rejects.toThrow("Move notes/mine and out out of the way");
  expect(sh(folder, `cat a.txt; ls ${outside}`)).toBe("a");
});

test("a second apply brings only what is new, and what the user dropped stays dropped", async () => {
  const folder = newRepository({ "a.txt": lines(), "b.txt": "b\n" });
  const agent = await sandboxOf(folder);
  await applyTo(folder, agent("sed -i '3s/.*/first/;9s/.*/first/' a.txt; echo 1 | tee b.txt new.txt junk.txt tmp.txt"));
  sh(folder, "sed -i '3s/.*/mine/' a.txt; rm junk.txt");

  const second = agent("sed -i '9s/.*/second/' a.txt; echo b > b.txt; echo 2 > new.txt; rm tmp.txt");
  expect(await applyTo(folder, second)).toEqual({ changedFiles: 4, conflicts: [], undone: ["junk.txt"] });
  expect(read(folder, "a.txt")).toBe(lines({ 3: "mine", 9: "second" }));
  expect(sh(folder, "ls; cat b.txt new.txt")).toBe("a.txt\nb.txt\nnew.txt\nb\n2");
  expect(await applyTo(folder, second)).toMatchObject({ changedFiles: 0 });

  sh(folder, "sed -i '3s/.*/first/' a.txt");
  await applyTo(folder, second, { all: true });
  expect(read(folder, "junk.txt")).toBe("1\n");
});

test("after the user has undone an apply, the next one brings everything", async () => {
  const folder = newRepository({ "a.txt": lines() });
  const agent = await sandboxOf(folder);
  await applyTo(folder, agent("sed -i '3s/.*/first/' a.txt; echo 1 > new.txt"));
  sh(folder, "git checkout -q .; git clean -qf; sed -i '20s/.*/mine/' a.txt");

  await applyTo(folder, agent("sed -i '9s/.*/second/' a.txt"));
  expect(read(folder, "a.txt")).toBe(lines({ 3: "first", 9: "second", 20: "mine" }));
  expect(read(folder, "new.txt")).toBe("1\n");
});

test.for([
  ["a folder that is no repository, with eol=crlf", { ".gitattributes": "*.bat text eol=crlf\r\n" }, ""],
  ["a clone with core.autocrlf", {}, "git init -q; git config core.autocrlf true; git add .; git commit -qm first"],
])("%s keeps CRLF on disk, whatever the agent writes", async ([, files, setUp]) => {
  const folder = newFolder({ ...files, "a.bat": crlf(), "b.bat": crlf() });
  sh(folder, setUp);
  const work = (await sandboxOf(folder))(
    "sed -i '12s/.*/agent/' a.bat; sed -i 's/\\r//;1s/.*/top/' b.bat; echo c > c.bat",
  );
  write(folder, { "a.bat": crlf({ 9: "mine" }) });

  await applyTo(folder, work);
  expect(["a.bat", "b.bat", "c.bat"].map((path) => read(folder, path))).toEqual([
    crlf({ 9: "mine", 12: "agent" }),
    crlf({ 1: "top" }),
    "c\r\n",
  ]);
});

test("where git converts nothing, bytes pass as they are, and an editor's change of line endings is kept", async () => {
  const folder = newFolder({ "mixed.txt": "\ufeffa\r\nb\nc", "to-lf.txt": crlf(), "saved.txt": lines() });
  const work = (await sandboxOf(folder))(
    "sed -i s/b/B/ mixed.txt; sed -i 's/\\r//' to-lf.txt; sed -i 1s/line/L/ saved.txt",
  );
  write(folder, { "saved.txt": crlf() });

  await applyTo(folder, work);
  expect(["mixed.txt", "to-lf.txt", "saved.txt"].map((path) => read(folder, path))).toEqual([
    "\xef\xbb\xbfa\r\nB\nc",
    lines(),
    crlf({ 1: "L 1" }),
  ]);
});

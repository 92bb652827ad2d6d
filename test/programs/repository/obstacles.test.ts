import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { limits } from "../../../src/protocol/limits/index.ts";
import { changedPaths, copyOf, diff, expectToApply, started } from "./patches.ts";
import { failureOf, newFolder, newRepository, publish, sh, tool, write } from "./support.ts";

/** Runs a script until the test ends, or until the returned function kills it and all that it started. */
function inBackground(cwd, script) {
  const child = spawn("bash", ["-c", script], {
    cwd,
    env: { PATH: process.env.PATH },
    detached: true,
    stdio: "ignore",
  });
  const ended = once(child, "exit");
  const kill = () => {
    if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, "SIGKILL");
    return ended;
  };
  onTestFinished(kill);
  return kill;
}

test("files that swap kinds, and a nested repository whose name is not UTF-8, are in the diff", () => {
  const path = newRepository({ file: "1\n", "folder/a": "2\n", "linked/a": "3\n", "other/a": "3\n", nested: "4\n" });
  const [before, place] = [copyOf(path), started(path)];
  sh(
    path,
    `rm -r file folder linked nested; mkdir file; echo 5 > file/a; echo 6 > folder; ln -s other linked
    for name in nested "$(printf 'caf\\351')"; do git init -q $name/in; git init -q $name; echo 7 > $name/in/a; done`,
  );
  expectToApply(diff(place), before, path);
});

test("what git cannot hold is named by the diff and the status, and refuses a commit", () => {
  const path = newRepository({ "a.txt": "" });
  const place = started(path);
  sh(path, "mkdir .GIT; echo x > .GIT/x; echo new > a.txt; mkfifo pipe");
  expect(tool("status", place)).toMatchObject({ unreadable: [".GIT/x"], files: [{ path: "a.txt" }] });
  expect(String(diff(place))).toMatch(/^# Cannot be read, so left out: ".GIT\/x"\ndiff --git a\/a.txt/);
  expect(failureOf("commit", { ...place, message: "Work" }).message).toContain(".GIT/x");
});

test("a build that makes and removes files does not stop a diff", () => {
  const path = newRepository({ "a.txt": "old\n" });
  // While the large file is read, those that were listed with it go.
  sh(path, "echo new > a.txt; head -c 4000000 /dev/urandom > large.bin");
  inBackground(path, "while :; do mkdir out; for n in {1..60}; do echo $n > out/$RANDOM; done; rm -r out; done");
  for (let run = 0; run < 2; run++) expect(changedPaths({ path })).toContain("a.txt");
});

test("a status of very long paths is cut at its limit in bytes", () => {
  const path = newRepository({ "a.txt": "" });
  const folder = Array(15).fill("f".repeat(250)).join("/");
  sh(path, `mkdir -p ${folder}; cd ${folder}; seq 1200 | xargs touch`);
  const { files, truncated } = tool("status", { path });
  expect(truncated).toBe(true);
  expect(JSON.stringify(files).length / limits.statusBytes).toBeCloseTo(1);
});

test("a commit waits for a git that holds the lock, and takes over the locks of one that was killed", async () => {
  const path = newRepository({ "a.txt": "old\n" });
  write(path, { ".git/hooks/pre-commit": "#!/bin/sh\ntouch .git/waiting; sleep $PAUSE\n" });
  sh(path, "chmod +x .git/hooks/*; git config user.name t; git config user.email t@t.test; echo 1 > a.txt");
  const commitSlowly = async (seconds) => {
    const kill = inBackground(path, `PAUSE=${seconds} git commit -qam Slow`);
    await expect.poll(() => existsSync(`${path}/.git/waiting`), { timeout: 10_000 }).toBe(true);
    sh(path, "rm .git/waiting");
    return kill;
  };
  const committing = { path, message: "Ours", skipHooks: true };

  await commitSlowly(1);
  sh(path, "echo 2 > a.txt");
  tool("commit", committing);
  expect(sh(path, "git log --format=%s")).toBe("Ours\nSlow\nfirst");

  sh(path, "echo 3 > a.txt");
  await (await commitSlowly(60))();
  sh(path, "test -e .git/index.lock; touch .git/HEAD.lock .git/refs/heads/main.lock");
  expect(tool("commit", committing).created).toBe(true);
});

test("new content where Git LFS keeps pointers is not pushed, whoever committed it", () => {
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${createHash("sha256").update("PNG").digest("hex")}\nsize 3\n`;
  const path = newRepository({ ".gitattributes": "*.png filter=lfs -text\n", "a.png": pointer, "b.png": pointer });
  const place = started(path);
  publish(path, "pictures");
  sh(path, "printf PNG > a.png; mv b.png moved.png; touch empty.png");
  expect(changedPaths(place)).toEqual(["empty.png", "moved.png"]);
  tool("commit", { ...place, message: "Move" });
  expect(tool("planPush", place).uncommitted).toBe(false);

  const refusal = { code: "unsupported", message: expect.stringMatching(/keeps new\.png in Git LFS/) };
  sh(
    path,
    "echo raw | tee copy.txt > new.png; echo '*.png -filter' > .git/info/attributes; git add c* n*; git commit -qm raw",
  );
  expect(failureOf("planPush", place)).toEqual(refusal);
  sh(
    path,
    "git reset -q HEAD~; rm copy.txt; git add new.png; git commit -qm raw; git rm -q new.png; git commit -qm gone",
  );
  expect(failureOf("planPush", place)).toEqual(refusal);
});

test("a file that the repository insists on filtering is not committed as it is", () => {
  const path = newRepository({ ".gitattributes": "*.key filter=crypt\n" });
  sh(path, "git config filter.crypt.required true; echo plain > a.key");
  expect(failureOf("commit", { ...started(path), message: "Key" }).message).toMatch(/a\.key through the filter crypt/);
});

test("errors have the same codes in any language", () => {
  const german = { LANG: "de_DE.UTF-8", LC_ALL: "C.UTF-8", LC_MESSAGES: "de_DE.UTF-8", LANGUAGE: "de" };
  const request = { path: newFolder(), url: publish(newRepository({ "a.txt": "" }), "spoken"), ref: "nope" };
  expect(() => tool("clone", request, german)).toThrow(expect.objectContaining({ code: "ref_not_found" }));
});

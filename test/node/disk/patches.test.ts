import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { applyPatch } from "../../../daemon/disk/apply.ts";
import { inspect } from "../../../daemon/disk/inspect.ts";
import { packChanges, packSeparate } from "../../../daemon/disk/pack.ts";
import { survey } from "../../../daemon/disk/survey.ts";
import { limits } from "../../../src/protocol/limits/index.ts";

const scratch = mkdtempSync(join(tmpdir(), "paddock-disk-"));
afterAll(() => void execFileSync("rm", ["-rf", scratch]));

/** A saved folder, and the steps of a save around it. `tar` plays the backup helper. */
function newDisk(planting) {
  const base = mkdtempSync(join(scratch, "disk-"));
  const [root, patch] = [join(base, "root"), join(base, "patch")];
  mkdirSync(root);
  const sh = (script) => execFileSync("bash", ["-c", script], { cwd: root, encoding: "latin1", stdio: "pipe" });
  sh(planting);
  return {
    sh,
    root,
    where: { roots: [root], patch },
    backUp(separate = []) {
      const excludes = separate.map((path) => `--exclude=.${path.slice(root.length) || "/*"}`);
      execFileSync("tar", ["-cf", "../backup", ...excludes, "."], { cwd: root });
    },
    restore() {
      sh("find . -mindepth 1 -delete; tar -xpf ../backup");
      applyPatch({ roots: [root], patch });
    },
    listing: () =>
      sh(`find . -printf '%p %y %m %l\\n' -type f -printf '%p %s %Ts\\n' -size -2 -execdir md5sum {} + | sort`),
  };
}

describe.runIf(process.platform === "linux")("the disk tool", () => {
  const path = fc.constantFrom("a", "b", "a/a", "a/b", "b/a", "a/a/a", "$'caf\\xe9'", "a/.wh.a");
  const change = fc.oneof(
    path.map((each) => `mkdir -p ${each}`),
    fc.tuple(path, fc.nat(9)).map(([each, text]) => `echo ${text} > ${each}`),
    path.map((each) => `rm -rf ${each}`),
    path.map((each) => `chmod 750 ${each}`),
    path.map((each) => `ln -s nowhere/at-all ${each}`),
    fc.tuple(path, path).map(([from, to]) => `mv -T ${from} ${to}`),
    fc.tuple(path, path).map(([from, to]) => `ln -T ${from} ${to}`),
  );
  const changes = fc
    .array(change, { maxLength: 6, size: "max" })
    .map((all) => `${all.map((each) => `${each}; `).join("")}true`);

  test("a backup taken amid any changes, with its patch, restores the files as they were at the end", async () => {
    const property = fc.asyncProperty(changes, changes, async (before, after) => {
      const disk = newDisk("mkdir -p a/a b; echo 1 > a/a/a; echo 2 > a/b; echo 3 > b/a");
      const { since } = await survey(disk.where);
      disk.sh(before);
      disk.backUp();
      disk.sh(after);
      const expected = disk.listing();
      expect(packChanges({ ...disk.where, since })).toEqual({ packed: true });
      disk.restore();
      expect(disk.listing()).toBe(expected);
    });
    await fc.assert(property, { seed: 11, numRuns: 15 });
  });

  test("a folder that was out of sight while the backup was read comes back whole", async () => {
    const disk = newDisk("mkdir -p a/deep; echo kept > a/deep/file");
    const { since } = await survey(disk.where);
    disk.sh("mv a ../away");
    disk.backUp();
    disk.sh("mv ../away a");
    packChanges({ ...disk.where, since });
    disk.restore();
    expect(disk.sh("cat a/deep/file")).toBe("kept\n");
  });

  test("sparse files and very long paths are kept apart, whatever their names, and come back", async () => {
    const down = `for _ in $(seq 30); do mkdir -p ${"d".repeat(200)}; cd ${"d".repeat(200)}; done`;
    const disk = newDisk(`mkdir odd; echo beside > odd/plain; truncate -s 1T 'é 1.img' $'odd/[\\xe9]'
      echo end >> 'é 1.img'; ln 'é 1.img' linked; ${down}; echo deep > file`);
    const expected = disk.listing();
    const { separate } = await survey(disk.where);
    expect(separate.filter((each) => each.length < 200)).toEqual(
      ["linked", "odd", "é 1.img"].map((name) => join(disk.root, name)),
    );
    disk.backUp(separate);
    packSeparate({ ...disk.where, separate });
    disk.restore();
    expect(disk.listing()).toBe(expected);
    expect(disk.sh("du -sm . | cut -f1; tail -c 4 linked; stat -c %h linked")).toBe("1\nend\n2\n");
  });

  test("too many paths to list are kept apart by their folder", async () => {
    const disk = newDisk(
      `mkdir many; seq -f many/%0200g ${Math.ceil(limits.separatePathsBytes / 200)} | xargs truncate -s 2M`,
    );
    expect((await survey(disk.where)).separate).toEqual([join(disk.root, "many")]);
  });

  test("a very long path that appears during a save fails it, as the backup would not restore", async () => {
    const disk = newDisk("true");
    const surveyed = await survey(disk.where);
    disk.sh(`mkdir -p ${`${"d".repeat(200)}/`.repeat(12)}`);
    expect(() => inspect({ ...disk.where, ...surveyed })).toThrow("very long path");
  });

  test("changes too large for a short pause are not packed, and leave nothing", async () => {
    const disk = newDisk("true");
    const { since } = await survey(disk.where);
    disk.sh(`fallocate -l ${limits.savePauseBytes + 4096} large`);
    expect(packChanges({ ...disk.where, since })).toEqual({ packed: false });
    expect(disk.sh("ls ..")).toBe("root\n");
  });

  test.each(["rm a/file", "mv a/file file", "chmod 600 a/file", "echo >> a/file", "ln -sfn b link", "mkdir b"])(
    "an inspection notices %s",
    async (command) => {
      const disk = newDisk("mkdir a; echo 1 > a/file; ln -s a link; sleep 0.01");
      const { since } = await survey(disk.where);
      const before = inspect({ ...disk.where, since });
      disk.sh(command);
      const after = inspect({ ...disk.where, since });
      expect([before.changed, after.changed]).toEqual([false, true]);
      expect(after.fingerprint).not.toBe(before.fingerprint);
    },
  );
});

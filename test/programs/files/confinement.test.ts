import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, realpathSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Place } from "../../../daemon/files/helper/place.ts";
import { limits } from "../../../src/protocol/limits/index.ts";
import { newRoot, tarOf, useHelper } from "./support.ts";

const SEED = 20_261_231;
const helper = useHelper();

const name = fc.constantFrom("a", "b", "file", "x", "y", "..", "..", ".", "root", "root2", "new");
/** `@` stands for the folder above the root. */
const path = fc
  .tuple(fc.constantFrom("", "", "", "@/", "@/root/"), fc.array(name, { minLength: 1, maxLength: 4 }))
  .map(([start, names]) => start + names.join("/"));
const links = fc.record({ x: path, y: path, "a/x": path, "a/b/y": path });

/** The same names inside the root and around it, so that a path which strays finds something. */
function plant(targets) {
  const root = newRoot();
  const outside = dirname(root);
  for (const folder of [root, outside, join(outside, "root2")]) {
    mkdirSync(join(folder, "a/b"), { recursive: true });
    for (const file of ["file", "a/file"]) writeFileSync(join(folder, file), folder === root ? "inside" : "SECRET");
  }
  const spell = (text) => text.replace("@", outside);
  for (const [link, target] of Object.entries(targets)) symlinkSync(spell(target), join(root, link));
  const surroundings = () =>
    execFileSync("find", [outside, "-path", root, "-prune", "-o", "-printf", "%p %i %s %C@\n"], { encoding: "utf8" });
  return { root, spell, surroundings };
}

test("a path is refused, or leads where the kernel would take it and that is inside the root", async () => {
  const outcomes = new Set();
  const property = fc.property(links, fc.array(path, { minLength: 40, maxLength: 40 }), (targets, paths) => {
    const { root, spell } = plant(targets);
    for (const each of paths.map(spell)) {
      const whole = each.startsWith("/") ? each : `${root}/${each}`;
      try {
        using place = new Place({ root, path: each }, "follow");
        expect(`${place.path}/`.startsWith(`${root}/`)).toBe(true);
        if (existsSync(whole)) expect(place.path).toBe(realpathSync.native(whole));
        outcomes.add(place.stats ? "found" : "missing");
      } catch (error) {
        if (!error.status) throw error;
        outcomes.add(error.code);
      }
    }
  });
  await fc.assert(property, { seed: SEED, numRuns: 100 });
  expect([...outcomes].sort()).toEqual(["found", "invalid_path", "missing", "not_a_directory", "path_escape"]);
});

test("no run of calls reads or changes anything outside the root, or leaks a descriptor", async () => {
  const calls = {
    readFile: (path) => ({ path }),
    writeFile: (path) => ({ path, body: "written" }),
    removeFile: (path) => ({ path, recursive: true }),
    makeFolder: (path) => ({ path }),
    moveFile: (from, to) => ({ from, to, overwrite: true }),
    listFiles: (path) => ({ path, recursive: true }),
    downloadFolder: (path) => ({ path }),
    uploadFolder: async (path, other) => ({
      path,
      body: await tarOf([
        { name: "y", type: "symlink", linkname: other },
        { name: "a/x/file", content: "unpacked" },
        { name: "x", type: "directory", mode: 0o700 },
      ]),
    }),
  };
  const steps = fc.array(fc.tuple(fc.constantFrom(...Object.keys(calls)), path, path), { minLength: 12 });
  const succeeded = new Set();
  const property = fc.asyncProperty(links, steps, async (targets, chosen) => {
    const { root, spell, surroundings } = plant(targets);
    const before = surroundings();
    for (const [call, first, second] of chosen) {
      const result = await helper(call, { root, ...(await calls[call](spell(first), spell(second))) }).catch((e) => e);
      expect(result.code, result.message).not.toBe("internal");
      if (!(result instanceof Error)) succeeded.add(call);
      if (result instanceof Response) expect(await result.text()).not.toContain("SECRET");
      for (const item of result.items ?? []) expect(item.path.startsWith(`${root}/`)).toBe(true);
    }
    expect(surroundings()).toBe(before);
  });
  const descriptors = () => readdirSync("/proc/self/fd").length;
  const open = descriptors();
  await fc.assert(property, { seed: SEED, numRuns: 60 });
  expect(succeeded).toEqual(new Set(Object.keys(calls)));
  await expect.poll(descriptors).toBeLessThan(open + 10);
});

test("a symlink that is swapped in after a path was resolved does not redirect it", () => {
  const { root, surroundings } = plant({});
  const before = surroundings();
  using place = new Place({ root, path: "a/b/new/file" }, "follow");
  renameSync(join(root, "a"), join(root, "moved"));
  symlinkSync("../a", join(root, "a"));
  place.makeParents();
  writeFileSync(place.entry, "written");
  expect(existsSync(join(root, "moved/b/new/file"))).toBe(true);
  expect(surroundings()).toBe(before);
});

test("a chain of symlinks is followed up to the limit and no further", async () => {
  const root = newRoot();
  writeFileSync(join(root, "0"), "end");
  for (let hop = 1; hop <= limits.symlinkHops + 1; hop++) symlinkSync(String(hop - 1), join(root, String(hop)));
  expect(await (await helper("readFile", { root, path: String(limits.symlinkHops) })).text()).toBe("end");
  const tooFar = helper("readFile", { root, path: String(limits.symlinkHops + 1) });
  await expect(tooFar).rejects.toMatchObject({ code: "invalid_path" });
});

test("the helper serves no one without its token", async () => {
  await expect(helper("statFile", { root: newRoot() }, { token: "guess" })).rejects.toThrow("fetch failed");
});

import { expect, test } from "vitest";
import { newOwner } from "../support/paddock.ts";
import { useHosts } from "./support.ts";

const paddock = newOwner();
const { host } = await useHosts(paddock);
const first = await host.create("acme/site", { "a.txt": "one\n", "b.txt": "one\n", "built.txt": "source\n" });
const repo = { url: "acme/site", install: "echo built > built.txt", warmStart: false };

const patchOf = async (sandbox) => (await sandbox.diff()).text();
const baseOf = async (sandbox) => (await sandbox.get()).checkouts[0].base;

test("work is merged with a branch that moved, applied to a clean fork, and pushed from there", async () => {
  const sandbox = await paddock.create({ repo });
  await sandbox.installDependencies({ wait: true });
  const fork = await paddock.create({ from: (await sandbox.createCheckpoint()).id });
  await sandbox.sh("echo mine | tee a.txt >> built.txt; head -c 2000000 /dev/urandom > large.bin");
  const next = await host.commit("acme/site", { "a.txt": "theirs\n", "b.txt": "two\n" });

  expect(await sandbox.gitFetch({ branch: "nope" })).toEqual({ commit: null });
  expect(await sandbox.gitFetch({ branch: "main" })).toEqual({ commit: next });
  expect(await sandbox.gitMerge({ from: first, to: next, base: next })).toEqual({ conflicts: ["a.txt"] });
  await sandbox.sh("grep '<<<<<<<' a.txt; echo both > a.txt");
  const patch = await patchOf(sandbox);

  await expect(fork.applyPatch({ body: patch })).rejects.toMatchObject({ code: "conflict" });
  await fork.applyPatch({ base: next, body: new Blob([patch]).stream() });
  expect([await baseOf(fork), (await patchOf(fork)) === patch]).toEqual([next, true]);
  await fork.gitCommit({ message: "Work", parents: [next] });
  const { branch } = await fork.gitPush();
  expect(await host.git("acme/site", "diff", "--name-only", "main", branch)).toBe("a.txt\nbuilt.txt\nlarge.bin");

  // A crash takes the starting commit back with the files.
  const last = await host.commit("acme/site", { "b.txt": "three\n" });
  await sandbox.createCheckpoint();
  await sandbox.snapshots("fail");
  await sandbox.gitMerge({ from: next, to: last, base: last });
  await sandbox.killContainer();
  await expect.poll(() => baseOf(sandbox)).toBe(next);
  await sandbox.snapshots("work");
});

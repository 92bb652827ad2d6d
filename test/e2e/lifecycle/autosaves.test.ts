import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import { describe, test } from "vitest";
import { run } from "../../../scripts/local/shell.ts";
import { changes, SEED, STARTING_FILES } from "../../programs/disk/changes.ts";
import { newOwner } from "../support/paddock.ts";
import { autosave, crash, lastEvent } from "../support/saves.ts";
import { readTree, sandboxWithTree } from "../support/tree.ts";

const [paddock, other] = [newOwner(), newOwner()];

describe.concurrent("automatic saves", () => {
  test("random changes come back from a crash and in a fork, on top of an older snapshot", async ({
    expect,
    onTestFinished,
  }) => {
    const [first, second, third] = await fc.sample(changes(30), { seed: SEED, numRuns: 3 });
    const { sandbox } = await sandboxWithTree(paddock);
    await sandbox.sh(`${STARTING_FILES}; touch /tmp/in-snapshot; ${first}`);
    // Such a name would rule out a snapshot.
    await sandbox.sh("find . -depth -name '.wh.*' -exec rm -r {} +");
    await sandbox.sleep();
    await sandbox.sh(`touch later; ${second}`);
    const { snapshot } = await paddock.act("latestSave", { sandbox: sandbox.id });
    await autosave(paddock, sandbox);
    expect(await paddock.act("latestSave", { sandbox: sandbox.id })).toMatchObject({ snapshot });
    const tree = await readTree(sandbox);
    await crash(sandbox);

    const { id: from } = await sandbox.createCheckpoint();
    const fork = await paddock.create({ from });
    await Promise.all([sandbox.delete(), paddock.deleteCheckpoint({ id: from })]);
    expect([await readTree(fork), await fork.sh("ls /tmp/in-snapshot")]).toEqual([tree, "/tmp/in-snapshot"]);
    expect(await lastEvent(fork, "sandbox.restored")).toMatchObject({ source: "backup" });
    expect((await autosave(paddock, fork)).bytes).toBe(0);

    await fork.sh(third);
    await autosave(paddock, fork);
    const forked = await readTree(fork);
    await crash(fork);
    expect(await readTree(fork)).toBe(forked);

    const folder = await mkdtemp(join(tmpdir(), "paddock-export-"));
    onTestFinished(() => rm(folder, { recursive: true }));
    const exported = await paddock.exportOwner({ owner: paddock.owner });
    await writeFile(join(folder, "all.tar"), exported.body);
    const unpack = `cd ${folder}; tar -xOf all.tar --wildcards '*${fork.id}*/files.tar' | tar -xO home/agent/.config/tool`;
    expect(await run(["sh", "-c", unpack])).toContain("settings");
  });

  test("a fork keeps no diffs with a save that it shares, even if it has changed nothing", async ({ expect }) => {
    const sandbox = await other.create({ autosave: false });
    await sandbox.sh("touch work");
    // An export saves the files, and no diffs with them.
    await (await other.exportOwner({ owner: other.owner })).arrayBuffer();
    await crash(sandbox);
    const fork = await other.create({ from: (await sandbox.createCheckpoint()).id });
    await fork.update({ autosave: true });
    await autosave(other, fork);
    const saveOf = ({ id }) => other.act("latestSave", { sandbox: id });
    const [shared, own] = [await saveOf(sandbox), await saveOf(fork)];
    expect(shared.hasAttachments).toBeUndefined();
    expect(own.id).not.toBe(shared.id);
  });

  test("what a program writes is saved unasked, though it does not hold the sandbox awake", async ({ expect }) => {
    const sandbox = await other.create();
    await sandbox.sh("(while :; do date +%s > new; mv new clock; sleep 0.5; done) > /dev/null 2>&1 &");
    const { at } = await autosave(other, sandbox);
    await expect.poll(async () => (await sandbox.get()).savedAt > at, { interval: 1000 }).toBe(true);
    await crash(sandbox);
    expect((await sandbox.sh("cat clock")) * 1000).toBeGreaterThan(Date.parse(at));
  });
});

import { describe, test } from "vitest";
import { limits } from "../../../src/protocol/limits/index.ts";
import { newOwner } from "../support/paddock.ts";
import { autosave, crash, damageBackups, lastEvent } from "../support/saves.ts";

const paddock = newOwner();

/** Goes `levels` folders of 200 bytes down, making them if need be, and runs `command` there. */
const deep = (levels, command) =>
  `(for _ in $(seq ${levels}); do mkdir -p ${"d".repeat(199)}; cd ${"d".repeat(199)}; done; ${command})`;

/** Moves one unit between two rows in each transaction, with megabytes of other pages between them. */
const TRANSFERS = `
import sqlite3, time
db = sqlite3.connect("bank.db", isolation_level=None)
db.executescript("""PRAGMA synchronous = OFF; CREATE TABLE accounts (balance, padding);
  WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000) INSERT INTO accounts SELECT 0, randomblob(3000) FROM n""")
open("/tmp/ready", "w")
while True:
  db.executescript("BEGIN; UPDATE accounts SET balance = balance + 1 WHERE rowid = 1; UPDATE accounts SET balance = balance - 1 WHERE rowid = 2000; COMMIT")
  time.sleep(0.001)`;

/** Counts in two files that are backed up one after the other. It writes through `mmap`, to pages that are dirty already. */
const MAPPED_COUNTERS = `
import mmap, os, time
files = [os.open(path, os.O_RDWR | os.O_CREAT) for path in ["counter", "/home/agent/counter"]]
for file in files: os.ftruncate(file, 8)
counters = [memoryview(mmap.mmap(file, 8)).cast("q") for file in files]
while True:
  for counter in counters: counter[0] += 1
  if counters[1][0] == 50: open("/tmp/mapped", "w")
  time.sleep(0.001)`;

describe.concurrent("disks that are hard to save", () => {
  test("names that a snapshot would take for deletions come back, and so do artifacts", async ({ expect }) => {
    const sandbox = await paddock.create();
    await sandbox.sh("echo notes > notes.txt");
    await sandbox.sleep();
    await sandbox.sh("echo other > .wh.notes.txt; echo shot > /artifacts/a.png");
    await sandbox.sleep();
    expect(await sandbox.sh("cat notes.txt .wh.notes.txt /artifacts/a.png")).toBe("notes\nother\nshot");
  });

  test("a wake notices that a snapshot differs from its save, and takes the backup", async ({ expect }) => {
    const sandbox = await paddock.create({ autosave: false });
    await sandbox.sh("echo notes > notes.txt");
    await sandbox.snapshots("hang");
    const sleeping = sandbox.sleep();
    await expect.poll(() => sandbox.asRoot("ls /var/lib/paddock-saves")).toBe("cache");
    await sandbox.asRoot("rm /workspace/notes.txt");
    await sandbox.snapshots("work");
    await sleeping;
    expect(await sandbox.sh("cat notes.txt")).toBe("notes");
    expect(await lastEvent(sandbox, "sandbox.restored")).toMatchObject({
      source: "backup",
      reason: expect.stringMatching(/does not hold the files/),
    });
  });

  test("very long paths and holes come back from a sleep", async ({ expect }) => {
    const sandbox = await paddock.create();
    await sandbox.sh(`${deep(20, "echo long > file")}; ${deep(25, "echo longer > file")}
      python3 -c 'import os\nfor _ in range(${limits.saveFolderDepth}): os.mkdir("a"); os.chdir("a")\nopen("bottom", "w")'
      truncate -s 200M 'disk one.img'; echo end >> 'disk one.img'`);
    const read = `${deep(20, "cat file")}; ${deep(25, "cat file")}; find a -type f -printf '%d\\n'; stat -c %s disk*; du -m disk* | cut -f1; tail -c 4 disk*`;
    const expected = `long\nlonger\n${limits.saveFolderDepth}\n${200 * 2 ** 20 + 4}\n1\nend`;
    await sandbox.sleep();
    expect(await sandbox.sh(read)).toBe(expected);
  });

  test("a snapshot that was passed over is used after all when the backup will not restore", async ({ expect }) => {
    const sandbox = await paddock.create();
    await sandbox.sh("echo notes > notes.txt");
    await sandbox.sleep();
    await paddock.act("patchSave", { sandbox: sandbox.id, save: { snapshot: { depth: 40 } } });
    await sandbox.resetObject();
    await damageBackups(paddock, sandbox);
    const damaged = await paddock.act("latestSave", { sandbox: sandbox.id });
    expect(await sandbox.sh("cat notes.txt")).toBe("notes");
    expect(await lastEvent(sandbox, "sandbox.restored")).toMatchObject({
      source: "snapshot",
      reason: expect.stringMatching(/backup could not be restored/),
    });
    // The next save does not build on the damaged one.
    await autosave(paddock, sandbox);
    const { manifestPacks, id } = await paddock.act("latestSave", { sandbox: sandbox.id });
    expect(manifestPacks).toMatchObject([{ name: expect.stringContaining(id) }]);
    await expect.poll(() => paddock.act("storedKeys", { prefix: `saves/${damaged.id}/packs/` })).toEqual([]);
  });

  test("an automatic save of a database in use, and of mapped files, restores to a state that it really had", async ({
    expect,
  }) => {
    const sandbox = await paddock.create();
    await sandbox.startProcess({ argv: ["python3", "-c", TRANSFERS] });
    await sandbox.startProcess({ argv: ["python3", "-c", MAPPED_COUNTERS] });
    await sandbox.sh("until [ -e /tmp/ready -a -e /tmp/mapped ]; do sleep 0.1; done");
    await autosave(paddock, sandbox);
    await crash(sandbox);
    const query = "SELECT sum(balance), max(balance) > 0 FROM accounts";
    const sums = `python3 -c 'import sqlite3; print(*sqlite3.connect("bank.db").execute("${query}").fetchone())'`;
    expect(await sandbox.sh(sums)).toBe("0 1");
    const [first, last] = (await sandbox.sh("od -An -td8 -w8 -v counter ~/counter")).trim().split(/\s+/);
    expect([0, 1]).toContain(first - last);
    expect((await sandbox.get()).lastRollback.cause).toMatch(/stopped unexpectedly/);
  });

  test("the packs of a save that a reset cut off are not left in the bucket, nor built on", async ({ expect }) => {
    const sandbox = await paddock.create({ autosave: false });
    await sandbox.sh("echo notes > notes.txt");
    await sandbox.snapshots("unrecorded");
    const sleeping = sandbox.sleep().catch((error) => error);
    await expect.poll(() => sandbox.asRoot("ls /var/lib/paddock-saves")).toBe("cache");
    const [id] = await paddock.act("heldSaves", { owner: paddock.owner, sandbox: sandbox.id });
    const stored = () => paddock.act("storedKeys", { prefix: `saves/${id}/` });
    expect(await stored()).not.toEqual([]);
    await sandbox.resetObject();
    expect(await sleeping).toMatchObject({ code: "interrupted" });
    await expect.poll(stored).toEqual([]);
    await sandbox.wake({ from: "backup" });
    expect(await sandbox.sh("cat notes.txt")).toBe("notes");
  });
});

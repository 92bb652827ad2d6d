import { describe, test } from "vitest";
import { limits } from "../../../src/protocol/limits/index.ts";
import { newOwner } from "../support/paddock.ts";
import { damageBackups, lastEvent, stateOf } from "../support/saves.ts";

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
  test("a wake notices files that the snapshot dropped, and takes the backup, artifacts included", async ({
    expect,
  }) => {
    const sandbox = await paddock.create();
    await sandbox.sh("echo notes > notes.txt");
    await sandbox.sleep();
    await sandbox.sh("echo other > .wh.notes.txt; echo shot > /artifacts/a.png");
    await sandbox.sleep();
    expect(await sandbox.sh("cat notes.txt .wh.notes.txt /artifacts/a.png")).toBe("notes\nother\nshot");
    expect(await lastEvent(sandbox, "sandbox.restored")).toMatchObject({
      source: "backup",
      reason: expect.stringMatching(/does not hold the files/),
    });
  });

  test("very long paths and holes come back from a sleep and from the backup", async ({ expect }) => {
    const sandbox = await paddock.create();
    await sandbox.sh(`${deep(20, "echo long > file")}; ${deep(25, "echo longer > file")}
      python3 -c 'import os\nfor _ in range(2500): os.mkdir("a"); os.chdir("a")\nopen("bottom", "w")'
      truncate -s 200M 'disk one.img'; echo end >> 'disk one.img'`);
    const read = `${deep(20, "cat file")}; ${deep(25, "cat file")}; find a -type f -printf '%d\\n'; stat -c %s disk*; du -m disk* | cut -f1; tail -c 4 disk*`;
    const expected = `long\nlonger\n2500\n${200 * 2 ** 20 + 4}\n1\nend`;
    await sandbox.sleep();
    expect.soft(await sandbox.sh(read)).toBe(expected);
    await sandbox.wake({ from: "backup" });
    expect(await sandbox.sh(read)).toBe(expected);
  });

  test("a snapshot that was passed over is used after all when the backup will not restore", async ({ expect }) => {
    const sandbox = await paddock.create();
    await sandbox.sh("echo notes > notes.txt");
    await sandbox.sleep();
    await paddock.act("deepenSnapshot", { sandbox: sandbox.id, depth: 40 });
    await sandbox.resetObject();
    await damageBackups(paddock, sandbox);
    expect(await sandbox.sh("cat notes.txt")).toBe("notes");
    expect(await lastEvent(sandbox, "sandbox.restored")).toMatchObject({
      source: "snapshot",
      reason: expect.stringMatching(/backup could not be restored/),
    });
  });

  test("an automatic save of a database in use, and of mapped files, restores to a state that it really had", async ({
    expect,
  }) => {
    const sandbox = await paddock.create();
    await sandbox.startProcess({ argv: ["python3", "-c", TRANSFERS] });
    await sandbox.startProcess({ argv: ["python3", "-c", MAPPED_COUNTERS] });
    await sandbox.sh("until [ -e /tmp/ready -a -e /tmp/mapped ]; do sleep 0.1; done");
    await paddock.act("saveSoon", { sandbox: sandbox.id });
    await expect.poll(async () => (await sandbox.get()).savedAt).toBeDefined();
    await sandbox.killContainer();
    await expect.poll(stateOf(sandbox)).toBe("sleeping");
    await sandbox.wake({ from: "backup" });
    const query = "SELECT sum(balance), max(balance) > 0 FROM accounts";
    const sums = `python3 -c 'import sqlite3; print(*sqlite3.connect("bank.db").execute("${query}").fetchone())'`;
    expect(await sandbox.sh(sums)).toBe("0 1");
    const [first, last] = (await sandbox.sh("od -An -td8 -w8 -v counter ~/counter")).trim().split(/\s+/);
    expect([0, 1]).toContain(first - last);
    expect((await sandbox.get()).lastRollback.cause).toMatch(/stopped unexpectedly/);
  });

  test("with too many changes for a short pause, an automatic save is marked inexact and a checkpoint is not", async ({
    expect,
  }) => {
    const sandbox = await paddock.create();
    await sandbox.sh(`mkdir many; cd many; seq 0 ${limits.savePauseFiles} | xargs touch`);
    await sandbox.startProcess({ command: "while :; do touch . many; sleep 0.05; done" });
    const latestSave = () => paddock.act("latestSave", { sandbox: sandbox.id });
    await paddock.act("saveSoon", { sandbox: sandbox.id });
    await expect.poll(latestSave).toMatchObject({ live: true });
    await sandbox.createCheckpoint();
    expect(await latestSave()).toMatchObject({ live: false, fingerprint: expect.any(String) });
  });

  test("the upload of a save that a reset cut off is not left in the bucket", async ({ expect }) => {
    const sandbox = await paddock.create();
    await sandbox.stall("interceptOutboundHttp");
    const sleeping = sandbox.sleep().catch((error) => error);
    await expect.poll(() => paddock.act("upload", { sandbox: sandbox.id })).not.toBeNull();
    const upload = await paddock.act("upload", { sandbox: sandbox.id });
    expect(await paddock.act("isUploadOpen", upload)).toBe(true);
    await sandbox.resetObject();
    expect(await sleeping).toMatchObject({ code: "interrupted" });
    await expect.poll(() => paddock.act("isUploadOpen", upload)).toBe(false);
  });
});

import { once } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { useDisks } from "./support.ts";

const newDisk = useDisks();

/** Moves one unit between two rows in each transaction, with megabytes of other pages between them. */
const transfers = (journal) => `
  const db = new (require("node:sqlite").DatabaseSync)("data/bank.db");
  db.exec(\`PRAGMA journal_mode = ${journal}; PRAGMA synchronous = OFF; CREATE TABLE accounts (balance, padding);
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000) INSERT INTO accounts SELECT 0, randomblob(3000) FROM n\`);
  console.log("ready");
  setInterval(() => db.exec(\`BEGIN; UPDATE accounts SET balance = balance + 1 WHERE rowid = 1;
    UPDATE accounts SET balance = balance - 1 WHERE rowid = 1000; COMMIT\`));`;
const AUDIT = `const db = new (require("node:sqlite").DatabaseSync)("data/bank.db");
  console.log(db.prepare("PRAGMA integrity_check").get().integrity_check, db.prepare("SELECT sum(balance) s FROM accounts").get().s)`;

const ready = (child) => once(child.stdout, "data");

describe.runIf(process.platform === "linux")("a save and running work", () => {
  test.each(["DELETE", "WAL"])("SQLite with a %s journal opens whole from every save", async (journal) => {
    const disk = newDisk();
    disk.sh("mkdir data");
    await ready(disk.start(process.execPath, "-e", transfers(journal)));
    for (const _ of [1, 2, 3]) {
      expect(await disk.save()).toMatchObject({ live: false });
      expect((await disk.fork()).sh(`'${process.execPath}' -e '${AUDIT}'`)).toBe("ok 0");
    }
  });

  test("files that are opened for each write, in folders that keep moving, are saved as of one instant", async () => {
    const disk = newDisk();
    disk.sh("mkdir -p a/deep first last; seq -f a/deep/%g 300 | xargs touch");
    const loop = `for ((n = 0; ; n++)); do for f in first last; do echo $n > $f/new; mv $f/new $f/n; done; echo; mv a z || mv z a; done`;
    await ready(disk.start("bash", "-c", `exec 2> /dev/null; ${loop}`));
    for (const _ of [1, 2, 3]) {
      expect(await disk.save()).toMatchObject({ live: false });
      const counted = "echo $(( $(< first/n) - $(< last/n) )) $(ls [az]/deep | wc -l)";
      expect((await disk.fork()).sh(counted)).toMatch(/^[01] 300$/);
    }
  });

  test("a process that is stopped stays so, and one that was held goes on though the save fails", async () => {
    const disk = newDisk();
    const stopped = disk.start("sleep", "100");
    const writer = disk.start("bash", "-c", "echo; while :; do echo $RANDOM > file; done");
    await ready(writer);
    stopped.kill("SIGSTOP");
    const stateOf = ({ pid }) => disk.sh(`cut -d' ' -f3 /proc/${pid}/stat`);
    await expect.poll(() => stateOf(stopped)).toBe("T");
    disk.bucket.put = () => Promise.reject(new Error("no room"));
    await expect(disk.save()).rejects.toThrow("no room");
    expect([stateOf(stopped), stateOf(writer)]).toEqual(["T", expect.stringMatching(/[RSD]/)]);
  });

  test("a program that is held does not wait for the bucket", async () => {
    const disk = newDisk();
    const writer = disk.start("bash", "-c", "exec 3> file; echo; exec sleep 100");
    await ready(writer);
    const { put } = disk.bucket;
    const isHeld = () => disk.sh(`cut -d' ' -f3 /proc/${writer.pid}/stat`) === "T";
    const states = [];
    disk.bucket.put = (...given) => {
      states.push(isHeld());
      return put(...given);
    };
    // Each time that the save looks at the processes, their file changes. Two packs' worth appears once they are held.
    const { processes } = disk.surroundings;
    disk.surroundings.processes = () => {
      disk.sh(isHeld() ? "[ -e big ] || head -c 17M /dev/urandom > big" : "echo >> file");
      return processes();
    };
    expect((await disk.save()).sentBytes).toBeGreaterThan(17 * 2 ** 20);
    expect(states).not.toContain(true);
    expect((await disk.fork()).sh("md5sum big")).toBe(disk.sh("md5sum big"));
  });

  test("a write through mmap to a page that was dirty at the last save is in the next", async () => {
    const disk = newDisk();
    disk.sh("echo 0 > mapped");
    const script = `import mmap, sys\nfile = open("mapped", "r+b"); memory = mmap.mmap(file.fileno(), 1)
for line in sys.stdin: memory[0] = ord(line[0]); print(flush=True)`;
    const writer = disk.start("python3", "-c", script);
    for (const digit of "123") {
      writer.stdin.write(`${digit}\n`);
      await ready(writer);
      await disk.save();
      expect((await disk.fork()).sh("cat mapped")).toBe(digit);
    }
  });

  test("so is one to a file that has since lost the name by which it was mapped", async () => {
    const disk = newDisk();
    disk.sh("echo 0 > first");
    const script = `import mmap, os, sys\nfile = open("first", "r+b"); memory = mmap.mmap(file.fileno(), 1)
os.link("first", "second"); os.unlink("first")
for line in sys.stdin: memory[0] = ord(line[0]); print(flush=True)`;
    const writer = disk.start("python3", "-c", script);
    for (const digit of "12") {
      writer.stdin.write(`${digit}\n`);
      await ready(writer);
      // Until then, a file that is open for writing is read again anyway.
      if (digit === "1") await delay(2100);
      await disk.save();
      expect((await disk.fork()).sh("cat second")).toBe(digit);
    }
  });
});

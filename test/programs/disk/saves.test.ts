import { hash } from "node:crypto";
import { zstdCompressSync } from "node:zlib";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { check } from "../../../daemon/disk/check.ts";
import { limits } from "../../../src/protocol/limits/index.ts";
import { joinPack } from "../../../src/protocol/save-format.ts";
import { sizeOfTar } from "../../../src/registry/save-archives/packed-tar.ts";
import { changes, SEED, STARTING_FILES } from "./changes.ts";
import { bytesOf, packsOf, useDisks } from "./support.ts";

const newDisk = useDisks();
const MIB = 2 ** 20;

describe.runIf(process.platform === "linux")("saves of changes", () => {
  const step = fc.record({
    disk: fc.nat(),
    script: changes(5),
    action: fc.constantFrom("save", "save", "save", "fork", "delete", "cut off", "unrecorded"),
  });

  test("through any changes, saves, forks, deletions and cut-off saves, every disk restores as it was last saved", async () => {
    const property = fc.asyncProperty(fc.array(step, { minLength: 6, maxLength: 10 }), async (steps) => {
      const first = newDisk();
      first.sh(STARTING_FILES);
      await first.save();
      const saved = new Map([[first, first.listing()]]);
      for (const { disk: index, script, action } of steps) {
        const disk = [...saved.keys()][index % saved.size];
        const [before, { put }] = [disk.last, disk.bucket];
        disk.sh(script);
        if (action === "fork") saved.set(await disk.fork(), saved.get(disk));
        else if (action === "delete") saved.size > 1 && saved.delete(disk);
        else {
          if (action === "cut off") disk.bucket.put = () => Promise.reject(new Error("cut off"));
          const failure = await disk
            .save()
            .then(undefined, (error) => expect(error.message).toBe("cut off") && "failed");
          disk.bucket.put = put;
          if (action === "unrecorded" || failure === "failed") disk.last = before;
          else saved.set(disk, disk.listing());
        }
        const needed = [...saved.keys()].flatMap(({ last }) => packsOf(last));
        for (const name of first.objects.keys()) if (!needed.includes(name)) first.objects.delete(name);
        if (saved.has(disk)) expect((await disk.fork()).listing()).toBe(saved.get(disk));
      }
      for (const [disk, listing] of saved)
        for (const copy of [await disk.fork(), await disk.unpackExport()]) expect(copy.listing()).toBe(listing);
    });
    await fc.assert(property, { seed: SEED, numRuns: 5 });
  });

  test("a save sends only what changed: in a large file, after a rename, in a copy, and in a fork", async () => {
    const disk = newDisk();
    disk.sh("mkdir src; head -c 9M /dev/urandom | base64 > src/large; seq -f src/%g 300 | xargs touch");
    expect((await disk.save()).sentBytes).toBeGreaterThan(9 * MIB);
    expect((await disk.save()).sentBytes).toBe(0);
    for (const edit of [
      "sed -i '5000i inserted' src/large",
      "echo more >> src/large",
      "mv src lib",
      "cp -r lib copy",
    ]) {
      disk.sh(edit);
      expect((await disk.save()).sentBytes, edit).toBeLessThan(MIB / 2);
    }
    const fork = await disk.fork();
    expect(fork.listing()).toBe(disk.listing());
    expect((await fork.save()).sentBytes).toBe(0);
  });

  test("after many saves the packs are few, and hold little that is not needed", async () => {
    const disk = newDisk();
    for (let round = 0; round < 45; round++) {
      disk.sh(`head -c 20K /dev/urandom > kept-${round}; head -c 30K /dev/urandom > replaced-${round % 7}`);
      await disk.save();
      expect(bytesOf(disk.objects, packsOf(disk.last))).toBeLessThan(1.5 * disk.sh("cat * | wc -c"));
    }
    expect(disk.last.filePacks.length).toBeLessThan(30);
    expect((await disk.fork()).listing()).toBe(disk.listing());
  });

  test("holes, very long paths and old times come back, and rule out a snapshot", async () => {
    const down = `for _ in $(seq 30); do mkdir -p ${"d".repeat(200)}; cd ${"d".repeat(200)}; done`;
    const disk = newDisk();
    disk.sh("touch -d 1960-01-01 old; chmod 4755 old; mkfifo pipe");
    expect(await disk.save()).toMatchObject({ fitsSnapshot: true });
    disk.sh("rm pipe; truncate -s 1G holed; seq 99999 >> holed; truncate -s +1M holed");
    await disk.save();
    const exported = await disk.unpackExport();
    expect([exported.listing(), exported.sh("du -sm . | cut -f1; tail -c 2M holed | md5sum")]).toEqual([
      disk.listing(),
      `1\n${disk.sh("tail -c 2M holed | md5sum")}`,
    ]);
    disk.sh(
      `truncate -s 1T image; echo end >> image; truncate -s +1G image; ln image linked; ${down}; echo deep > file`,
    );
    expect(await disk.save()).toMatchObject({ fitsSnapshot: false, live: false });
    const fork = await disk.fork();
    expect(fork.listing()).toBe(disk.listing());
    expect(fork.sh("du -sm . | cut -f1; dd if=linked bs=1 skip=1T count=3 status=none")).toBe("1\nend");
  });

  test("folders that are nested past the limit fail the save, which names the cause", async () => {
    const disk = newDisk();
    disk.sh(`mkdir -p $(printf 'a/%.0s' $(seq ${limits.saveFolderDepth + 1}))`);
    await expect(disk.save()).rejects.toThrow(`nested more than ${limits.saveFolderDepth} deep`);
  });

  test.each([
    ["changed", (bytes) => Buffer.from(bytes).fill("x", 20, 24), /does not match its SHA-256/],
    ["cut short", (bytes) => bytes.subarray(0, -1), /does not match its SHA-256/],
    ["gone", () => undefined, /missing from the bucket/],
  ])("a pack that is %s fails the restore, which touches nothing", async (_, damage, message) => {
    const disk = newDisk();
    disk.sh("seq 1000 > file");
    await disk.save();
    for (const name of packsOf(disk.last)) {
      const target = newDisk(new Map(disk.objects).set(name, damage(disk.objects.get(name))));
      target.sh("touch untouched");
      await expect(target.restore(disk.last)).rejects.toThrow(message);
      expect(target.sh("ls")).toBe("untouched");
    }
    await expect(disk.fork({ ...disk.last, filePacks: [] })).rejects.toThrow("in none of its packs");
  });

  test("a save that meets a damaged pack says so, and the next one sends everything afresh", async () => {
    const disk = newDisk();
    disk.sh("seq 10 > small; seq 9000 > large");
    await disk.save();
    disk.objects.delete(disk.last.filePacks[0]);
    disk.sh("rm large");
    await expect(disk.save()).rejects.toThrow("missing from the bucket");
    await disk.save();
    expect((await disk.fork()).listing()).toBe(disk.listing());
  });

  test.each(["rm a/file", "mv a/file file", "chmod 600 a/file", "echo >> a/file", "ln -sfn b link", "mkdir z"])(
    "the check of a snapshot notices %s",
    async (command) => {
      const disk = newDisk();
      disk.sh("mkdir a; echo 1 > a/file; ln -s a link");
      const { root } = await disk.save();
      expect(await check(disk.surroundings)).toEqual({ root });
      disk.sh(command);
      expect(await check(disk.surroundings)).toEqual({});
    },
  );
});

test("an export refuses a list of files that the Worker's memory could not hold", async () => {
  const length = limits.exportedFileListBytes + 1;
  const pack = zstdCompressSync(joinPack(new Map([[`list:${length}`, Buffer.alloc(length)]])));
  const r2 = { get: async () => ({ bytes: async () => pack }) };
  const save = { root: "root:1", manifestPacks: [{ name: `save/packs/${hash("sha256", pack)}` }], filePacks: [] };
  await expect(sizeOfTar(r2, save)).rejects.toMatchObject({ code: "too_large" });
});

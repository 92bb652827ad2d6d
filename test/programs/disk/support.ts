import { execFileSync, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, expect, onTestFinished } from "vitest";
import { allProcesses } from "../../../daemon/disk/processes.ts";
import { restore } from "../../../daemon/disk/restore.ts";
import { save } from "../../../daemon/disk/save.ts";
import { randomId } from "../../../src/protocol/ids.ts";
import { sizeOfTar, tarOf } from "../../../src/registry/save-archives/packed-tar.ts";

/** Everything that a restore must bring back, by tools that share no code with it. */
const LISTING = `find . -printf '%p %y %m %l %n\\n' -printf '%p %T@\\n' -type f -printf '%p %s\\n' -size -64M -execdir md5sum {} + |
  sed -E 's/(\\.[0-9]{6})[0-9]{4}$/\\1/' | LC_ALL=C sort`;

/** The real disk tool on temporary folders. A map plays R2, and all the disks share it. */
export function useDisks() {
  const scratch = mkdtempSync(join(tmpdir(), "paddock-disk-"));
  afterAll(() => void execFileSync("rm", ["-rf", scratch]));

  return function newDisk(objects = new Map()) {
    const base = mkdtempSync(join(scratch, "disk-"));
    const [root, stateFolder] = [join(base, "workspace"), join(base, "state")];
    for (const folder of [root, stateFolder]) mkdirSync(folder);
    const started = new Set();
    const bucket = {
      put: async (name, bytes) => void objects.set(name, bytes),
      get: async (name) => objects.get(name),
    };
    const surroundings = { roots: [root], stateFolder, bucket, processes: () => familyOf(started) };
    const disk = {
      objects,
      bucket,
      root,
      surroundings,
      last: undefined,
      sh: (script) => execFileSync("bash", ["-c", script], { cwd: root, encoding: "latin1", stdio: "pipe" }).trim(),
      listing: () => disk.sh(LISTING),
      start(...argv) {
        const child = spawn(argv[0], argv.slice(1), { cwd: root, detached: true });
        started.add(child.pid);
        onTestFinished(() => process.kill(-child.pid, "SIGKILL"));
        return child;
      },
      async save() {
        const saveId = randomId();
        disk.last = await save(surroundings, { saveId, base: disk.last });
        return {
          ...disk.last,
          sentBytes: bytesOf(
            objects,
            [...objects.keys()].filter((name) => name.startsWith(saveId)),
          ),
        };
      },
      async restore(tree) {
        await restore(surroundings, tree);
        disk.last = tree;
        return disk;
      },
      /** A new disk with the files of the archive that an export has of the last save. */
      async unpackExport() {
        const r2 = { get: async (key) => ({ bytes: async () => objects.get(key.replace("saves/", "")) }) };
        const [manifestPacks, filePacks] = [disk.last.manifestPacks, disk.last.filePacks].map((names) =>
          names.map((name) => ({ name })),
        );
        const save = { ...disk.last, manifestPacks, filePacks };
        const input = Buffer.concat(await Array.fromAsync(tarOf(r2, save)));
        expect(await sizeOfTar(r2, save)).toBe(input.length);
        const unpacked = newDisk();
        execFileSync("tar", ["-xp", "--warning=none", "-C", dirname(unpacked.root)], { input });
        return unpacked;
      },
      fork: (tree = disk.last) => newDisk(objects).restore(tree),
    };
    return disk;
  };
}

export const packsOf = (tree) => [...tree.manifestPacks, ...tree.filePacks];
export const bytesOf = (objects, names) => names.reduce((sum, name) => sum + objects.get(name).length, 0);

/** A save may stop these, so they are only what the test has started. */
function familyOf(started) {
  const all = started.size > 0 ? allProcesses() : [];
  const isOurs = (each) =>
    each !== undefined && (started.has(each.pid) || isOurs(all.find(({ pid }) => pid === each.parent)));
  return all.filter(isOurs);
}

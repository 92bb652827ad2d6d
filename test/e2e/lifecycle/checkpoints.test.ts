import { expect, test } from "vitest";
import { newOwner } from "../support/paddock.ts";
import { damageBackups, latestSave, removeSnapshot } from "../support/saves.ts";
import { readTree, sandboxWithTree } from "../support/tree.ts";

const paddock = newOwner();
const stranger = newOwner();

test("forks have the files, folder and settings of a checkpoint whose sandbox is gone, and go their own ways", async () => {
  const { sandbox: parent, tree } = await sandboxWithTree(paddock, { env: { MODE: "test" }, labels: { app: "site" } });
  await parent.update({ cwd: "src" });
  const checkpoint = await parent.createCheckpoint({ name: "planted", metadata: { step: "1" } });
  expect((await parent.listCheckpoints()).items).toEqual([{ ...checkpoint, name: "planted", metadata: { step: "1" } }]);
  await parent.sh("touch later");
  await parent.delete();

  const [first, second] = await Promise.all([1, 2].map(() => paddock.create({ from: checkpoint.id })));
  expect(await first.get()).toMatchObject({ name: first.id, from: checkpoint.id, labels: { app: "site" } });
  expect(await first.sh("touch mine; echo $MODE $PWD")).toBe("test /workspace/src");
  expect(await readTree(second)).toBe(tree);

  // A fork that has never saved still stands on the checkpoint's save.
  await paddock.deleteCheckpoint({ id: checkpoint.id });
  await second.killContainer();
  await expect.poll(() => readTree(second).catch(({ code }) => code)).toBe(tree);
  await Promise.all([first.delete(), second.delete()]);
});

test("a rollback restores the tree, and one to a ruined checkpoint leaves the workspace as it was", async () => {
  const { sandbox, tree } = await sandboxWithTree(paddock, { autosave: false });
  const good = await sandbox.createCheckpoint();
  await sandbox.sh("rm -r src; touch second");
  const ruined = await sandbox.createCheckpoint();
  await damageBackups(paddock, sandbox);
  await sandbox.sh("touch third");
  const latest = await readTree(sandbox);
  await removeSnapshot(paddock, sandbox);

  await expect(sandbox.rollBack({ checkpoint: ruined.id })).rejects.toMatchObject({ code: "unavailable" });
  expect(await readTree(sandbox)).toBe(latest);

  const rollback = await sandbox.rollBack({ checkpoint: good.id });
  expect(await readTree(sandbox)).toBe(tree);
  expect(await sandbox.get()).toMatchObject({
    savedAt: rollback.to,
    lastRollback: { cause: expect.stringMatching(new RegExp(good.id)) },
  });
});

test("a checkpoint's backup is whole even if folders are being moved, and the mover runs on", async () => {
  const sandbox = await paddock.create();
  await sandbox.sh("mkdir a; cd a; seq 2000 | xargs touch");
  const mover = await sandbox.startProcess({
    argv: [
      "node",
      "-e",
      "setInterval(() => fs.existsSync('a') ? fs.renameSync('a', 'z') : fs.renameSync('z', 'a'), 1)",
    ],
  });
  const { id } = await sandbox.createCheckpoint();
  expect(await sandbox.sh(`ps -o state= ${mover.pid}`)).not.toBe("T");
  const save = await latestSave(paddock, sandbox);
  await sandbox.delete();
  await expect
    .poll(() =>
      paddock.docker("rmi", save.image).then(
        () => true,
        () => false,
      ),
    )
    .toBe(true);
  expect(await (await paddock.create({ from: id })).sh("find . -type f | wc -l")).toBe("2000");
});

test("a foreign checkpoint, an unknown one and a raw snapshot id are not found", async () => {
  const sandbox = await paddock.create();
  const { id } = await sandbox.createCheckpoint();
  const snapshotId = (await paddock.act("latestSave", { sandbox: sandbox.id })).snapshot.id;
  await expect(stranger.create({ from: id })).rejects.toMatchObject({ code: "not_found" });
  await expect(stranger.deleteCheckpoint({ id })).rejects.toMatchObject({ code: "not_found" });
  for (const from of ["unknown", snapshotId]) {
    await expect(paddock.create({ from })).rejects.toMatchObject({ code: "not_found" });
    await expect(sandbox.rollBack({ checkpoint: from })).rejects.toMatchObject({ code: "not_found" });
  }
});

test("storage is freed when the last sandbox or checkpoint that needs it goes, and not before", async () => {
  const sandbox = await paddock.create({ autosave: false });
  await sandbox.sleep();
  const superseded = await latestSave(paddock, sandbox);
  await sandbox.sh("rm -r ~/.[!.]*; echo new > file");
  await sandbox.sleep();
  const shared = await latestSave(paddock, sandbox);
  expect(await paddock.act("storedKeys", superseded)).toEqual([]);

  const { id } = await sandbox.createCheckpoint();
  expect((await sandbox.get()).state).toBe("sleeping");
  await sandbox.delete();
  expect(await paddock.act("storedKeys", shared)).toHaveLength(3);

  await paddock.deleteCheckpoint({ id });
  expect(await paddock.act("storedKeys", shared)).toEqual([]);
  expect(await paddock.act("storedKeys", { prefix: `checkpoints/${id}` })).toEqual([]);
  const images = () => Promise.all([superseded, shared].map(({ image }) => paddock.docker("images", "--quiet", image)));
  await expect.poll(images, { interval: 2000 }).toEqual(["", ""]);
  const sidecar = `--filter=name=${await paddock.act("objectId", { sandbox: sandbox.id })}`;
  await expect.poll(() => paddock.docker("ps", "--all", "--quiet", sidecar), { interval: 2000 }).toBe("");
});

import { afterEach, expect, test } from "vitest";
import { connect } from "../support/paddock.ts";
import { damageBackups, lastEvent, removeSnapshot, stateOf } from "../support/saves.ts";
import { readTree, sandboxWithTree } from "../support/tree.ts";

const paddock = connect();
afterEach(() => paddock.deleteAll());

test("a killed container is reported unasked, with the moment that the workspace went back to", async () => {
  const { sandbox, tree } = await sandboxWithTree(paddock, { autosave: false });
  const { savedAt } = await sandbox.sleep();
  const running = sandbox.exec({ command: "touch unsaved; sleep 100" }).catch((error) => error);
  await sandbox.sh("until [ -e unsaved ]; do sleep 0.1; done");
  await sandbox.killContainer();

  expect(await running).toMatchObject({ code: "interrupted" });
  await expect.poll(() => sandbox.get()).toMatchObject({ state: "sleeping", lastRollback: { to: savedAt } });
  expect(await lastEvent(sandbox, "sandbox.rolled_back")).toMatchObject({
    to: savedAt,
    cause: expect.stringMatching(/stopped unexpectedly/),
  });
  expect(await readTree(sandbox)).toBe(tree);
});

test("a crash before any save goes back to the sandbox's creation, and says so", async () => {
  const sandbox = await paddock.create({ autosave: false });
  await sandbox.sh("touch unsaved");
  await sandbox.resetObject();
  await sandbox.killContainer();
  await expect.poll(() => sandbox.sh("ls").catch(({ code }) => code)).toBe("");
  const { createdAt, lastRollback } = await sandbox.get();
  expect(lastRollback.to).toBe(createdAt);
});

test("a killed daemon loses no file", async () => {
  const { sandbox, tree } = await sandboxWithTree(paddock);
  await sandbox.asRoot("pkill -KILL -f '[d]aemon/main.cjs'");
  await expect(sandbox.exec({ command: "true" })).rejects.toMatchObject({ code: "interrupted" });
  expect(await readTree(sandbox)).toBe(tree);
  expect(await lastEvent(sandbox, "sandbox.restarted")).toMatchObject({ cause: expect.stringMatching(/daemon/) });
  expect((await sandbox.get()).lastRollback).toBeUndefined();
});

test("a container with a dead daemon that cannot be saved is kept, and a rollback is the way out", async () => {
  const { sandbox, tree } = await sandboxWithTree(paddock);
  const { id: checkpoint } = await sandbox.createCheckpoint();
  await sandbox.snapshots("fail");
  await sandbox.asRoot("pkill -KILL -f '[d]aemon/main.cjs'");
  await expect.poll(() => sandbox.sh("true").catch(({ code }) => code)).toBe("unavailable");
  expect(await sandbox.containers()).toHaveLength(1);
  await sandbox.rollBack({ checkpoint });
  expect(await readTree(sandbox)).toBe(tree);
});

test.each(["work", "refused"])("a container that is asked to stop is saved first, with snapshots: %s", async (how) => {
  const { sandbox, tree } = await sandboxWithTree(paddock, { autosave: false });
  await sandbox.snapshots(how);
  await paddock.docker("kill", "--signal=TERM", (await sandbox.containers())[0]);
  // Brings the next look at the container forward.
  await sandbox.update({ labels: { looked: "at" } });
  await expect.poll(stateOf(sandbox)).toBe("sleeping");
  expect(await readTree(sandbox)).toBe(tree);
});

test("a failed save keeps the last good one and the running container, shows, and is retried", async () => {
  const { sandbox } = await sandboxWithTree(paddock);
  const { savedAt } = await sandbox.sleep();
  await sandbox.snapshots("fail");
  const pid = await sandbox.sh("echo more > more; sleep 300 > /dev/null 2>&1 & echo $!");
  const tree = await readTree(sandbox);

  await expect(sandbox.sleep()).rejects.toMatchObject({
    code: "unavailable",
    message: expect.stringMatching(/no room for a save/),
  });
  expect(await sandbox.get()).toMatchObject({
    state: "running",
    savedAt,
    saveFailure: { message: expect.stringMatching(/no room/) },
  });
  expect(await sandbox.sh(`ps -o state= ${pid}`)).toBe("S");
  await expect.poll(async () => (await sandbox.get()).saveFailure.attempts).toBeGreaterThan(1);

  await sandbox.snapshots("work");
  await expect.poll(async () => (await sandbox.get()).saveFailure).toBeUndefined();
  await sandbox.killContainer();
  await expect.poll(stateOf(sandbox)).toBe("sleeping");
  expect(await readTree(sandbox)).toBe(tree);
});

test("an object reset in the middle of a save loses nothing and leaves nothing frozen", async () => {
  const { sandbox, tree } = await sandboxWithTree(paddock);
  const pid = await sandbox.sh("sleep 300 > /dev/null 2>&1 & echo $!");
  await sandbox.snapshots("hang");
  const sleeping = sandbox.sleep().catch((error) => error);
  await expect.poll(() => sandbox.asRoot(`ps -o state= ${pid}`)).toBe("T");
  await sandbox.resetObject();

  expect(await sleeping).toMatchObject({ code: "interrupted" });
  expect(await sandbox.sh(`ps -o state= ${pid}`)).toBe("S");
  await sandbox.sleep();
  expect(await readTree(sandbox)).toBe(tree);
});

test("an object reset just as a sleep begins leaves the sandbox running", async () => {
  const sandbox = await paddock.create();
  await paddock.act("resetAt", { owner: paddock.owner, sandbox: sandbox.id, state: "saving" });
  await expect(sandbox.sleep()).rejects.toMatchObject({ code: "interrupted" });
  await sandbox.sh("true");
  expect((await sandbox.get()).state).toBe("running");
});

test("an object reset during a command is an interruption, and the command runs once", async () => {
  const sandbox = await paddock.create();
  const command = "touch started; until [ -e go ]; do sleep 0.1; done; echo line >> log";
  const running = sandbox.exec({ command }).catch((error) => error);
  await sandbox.sh("until [ -e started ]; do sleep 0.1; done");
  await sandbox.resetObject();
  expect(await running).toMatchObject({ code: "interrupted" });
  expect(await sandbox.sh("touch go; until [ -s log ]; do sleep 0.1; done; cat log")).toBe("line");
});

test("a running sandbox can be restarted from a backup on demand", async () => {
  const { sandbox, tree } = await sandboxWithTree(paddock);
  await sandbox.wake({ from: "backup" });
  expect(await lastEvent(sandbox, "sandbox.restored")).toMatchObject({ source: "backup" });
  expect(await readTree(sandbox)).toBe(tree);
});

test("with its snapshot gone a sandbox wakes from its backup; with that damaged too it fails, and keeps all", async () => {
  const { sandbox, tree } = await sandboxWithTree(paddock, { autosave: false });
  const { savedAt } = await sandbox.sleep();
  await removeSnapshot(paddock, sandbox);
  await damageBackups(paddock, sandbox);

  await expect(sandbox.sh("true")).rejects.toMatchObject({ code: "unavailable" });
  expect(await sandbox.get()).toMatchObject({
    state: "failed",
    savedAt,
    failure: expect.stringMatching(/snapshot did not start.*backup.*SHA-256/),
  });
  expect((await paddock.listSandboxes({ state: "failed" })).items).toHaveLength(1);
  expect(await sandbox.containers()).toEqual([]);

  await damageBackups(paddock, sandbox);
  expect(await readTree(sandbox)).toBe(tree);
  expect(await lastEvent(sandbox, "sandbox.restored")).toMatchObject({ source: "backup", savedAt });
  expect(await sandbox.sh("mv src moved && ls moved/deep")).toBe("er");
  expect((await sandbox.get()).failure).toBeUndefined();
});

import { setTimeout as delay } from "node:timers/promises";
import { describe, test } from "vitest";
import { connect, newOwner } from "../support/paddock.ts";
import { lastEvent, stateOf } from "../support/saves.ts";
import { readTree, sandboxWithTree } from "../support/tree.ts";

const paddock = newOwner();

// Each takes its own `expect`. The global one belongs to whichever test began or ended last.
describe.concurrent("sleep and wake", () => {
  test("every write of three cycles is there, and the tree is the same", async ({ expect }) => {
    const { sandbox } = await sandboxWithTree(paddock);
    for (const cycle of [1, 2, 3]) {
      await sandbox.sh(`echo ${cycle} >> cycles`);
      const tree = await readTree(sandbox);
      expect(await sandbox.sleep()).toMatchObject({ state: "sleeping", savedAt: expect.any(String) });
      expect(await sandbox.containers()).toEqual([]);
      expect(await readTree(sandbox)).toBe(tree);
    }
    expect(await sandbox.sh("mv src moved && cat cycles")).toBe("1\n2\n3");
    expect(await lastEvent(sandbox, "sandbox.restored")).toMatchObject({ source: "snapshot" });
    await sandbox.delete();
  });

  test("a silent job far longer than the idle time completes with no client, and then the sandbox sleeps", async ({
    expect,
  }) => {
    const sandbox = await paddock.create({ idleTimeoutMs: 5000 });
    const hangUp = new AbortController();
    const body = JSON.stringify({ command: "touch started; sleep 30; echo finished > result" });
    const call = paddock.http(`/v1/sandboxes/${sandbox.id}/exec`, { method: "POST", body, signal: hangUp.signal });
    await sandbox.sh("until [ -e started ]; do sleep 0.1; done");
    hangUp.abort();
    await expect(call).rejects.toThrow("aborted");

    await expect.poll(stateOf(sandbox), { timeout: 90_000, interval: 1000 }).toBe("sleeping");
    expect(await sandbox.sh("cat result")).toBe("finished");
  });

  test("reads neither keep a sandbox awake nor wake it, and the idle timer survives a reset", async ({ expect }) => {
    const sandbox = await paddock.create({ idleTimeoutMs: 5000 });
    await sandbox.resetObject();
    const following = await sandbox.events();
    const readAll = async () => {
      await Promise.all([paddock.listSandboxes(), sandbox.pastEvents(), sandbox.listCheckpoints()]);
      return (await sandbox.get()).state;
    };
    await expect.poll(readAll, { interval: 500 }).toBe("sleeping");
    // A sandbox is recorded as asleep just before its container is ended.
    await expect.poll(sandbox.containers).toEqual([]);
    expect(await readAll()).toBe("sleeping");
    expect(await sandbox.containers()).toEqual([]);
    for await (const event of following) if (event.state === "sleeping") break;
  });

  test("concurrent wakes start one container", async ({ expect }) => {
    const sandbox = await paddock.create();
    await sandbox.sleep();
    const after = (await sandbox.pastEvents()).at(-1).cursor;
    const hosts = await Promise.all(Array.from({ length: 10 }, () => sandbox.sh("stat -c %Z /proc/1; hostname")));
    expect(new Set(hosts).size).toBe(1);
    expect((await sandbox.pastEvents({ after })).filter(({ state }) => state === "starting")).toHaveLength(1);
    await sandbox.delete();
  });

  test("a call that arrives during a save waits, and then succeeds", async ({ expect }) => {
    const sandbox = await paddock.create();
    await sandbox.sh("echo before > log");
    await sandbox.snapshots("hang");
    const sleeping = sandbox.sleep();
    await expect.poll(stateOf(sandbox)).toBe("saving");
    const waiting = sandbox.sh("echo during >> log; cat log");
    expect(await Promise.race([waiting, delay(500, "still waiting")])).toBe("still waiting");
    await sandbox.snapshots("work");
    await sleeping;
    expect(await waiting).toBe("before\nduring");
    await sandbox.delete();
  });

  test("a command that a sleep cuts off is an interruption, never a result", async ({ expect }) => {
    const sandbox = await paddock.create();
    const cutOff = sandbox.exec({ command: "touch started; sleep 100" }).catch((error) => error);
    await sandbox.sh("until [ -e started ]; do sleep 0.1; done");
    await sandbox.sleep();
    expect(await cutOff).toMatchObject({ code: "interrupted" });
    await sandbox.delete();
  });

  test("a lifetime deletes the sandbox and its container", async ({ expect }) => {
    const sandbox = await paddock.create();
    await sandbox.update({ lifetimeMs: 1000 });
    await expect.poll(() => sandbox.get().catch(({ code }) => code)).toBe("not_found");
    expect(await sandbox.containers()).toEqual([]);
  });

  test("an owner's quotas refuse one sandbox too many, and one running too many", async ({ expect }) => {
    const owner = connect();
    await owner.setQuota({ owner: owner.owner, sandboxes: 2, running: 1 });
    const first = await owner.create({
      labels: { team: "a", tier: "1" },
      instance: { vcpu: 1, memoryMib: 3072, diskMb: 4000 },
    });
    await expect(owner.create()).rejects.toMatchObject({
      code: "limit_exceeded",
      message: expect.stringMatching(/at once/),
    });
    await first.sleep();
    const second = await owner.create({ labels: { team: "b", tier: "1" }, instance: "standard-2" });
    await expect(first.wake()).rejects.toMatchObject({ code: "limit_exceeded" });
    await expect(owner.create()).rejects.toMatchObject({
      code: "limit_exceeded",
      message: expect.stringMatching(/may have 2/),
    });

    const ids = async (filter) => (await owner.listSandboxes(filter)).items.map(({ id }) => id);
    expect(await ids({ label: ["tier=1"] })).toEqual([second.id, first.id]);
    expect(await ids({ label: ["tier=1", "team=a"] })).toEqual([first.id]);
    expect(await ids({ state: "running" })).toEqual([second.id]);
    await owner.deleteAll();
  });
});

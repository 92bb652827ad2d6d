import { describe, test } from "vitest";
import { useHosts } from "../repository/support.ts";
import { newSession, ownerWithModel, sessionOf } from "../support/agents.ts";
import { lastEvent, stateOf } from "../support/saves.ts";

const { paddock, script, callWith } = await ownerWithModel();
const { host } = await useHosts(paddock);

describe.concurrent("checkpoints and rollbacks that meet a fault", () => {
  test("a checkpoint taken after a crash says what it lacks, and so do its fork and the fork's agent", async ({
    expect,
  }) => {
    const sandbox = await paddock.create();
    const { savedAt } = await sandbox.sleep();
    await sandbox.snapshots("fail");
    const session = await newSession(sandbox, { agent: "codex" });
    await session.finish(script({ run: "touch work" }));
    await sandbox.killContainer();
    await expect.poll(stateOf(sandbox)).toBe("sleeping");

    const lastRollback = { to: savedAt, cause: expect.stringMatching(/stopped unexpectedly/) };
    const checkpoint = await sandbox.createCheckpoint();
    expect(checkpoint).toMatchObject({ savedAt, lastRollback });
    const fork = await paddock.create({ from: checkpoint.id });
    expect(await fork.get()).toMatchObject({ lastRollback });
    expect(await lastEvent(fork, "sandbox.rolled_back")).toMatchObject(lastRollback);
    const prompt = script({ say: "I see." });
    await sessionOf(fork, session.id).finish(prompt);
    expect(callWith(prompt).body).toContain(`went back to how it was at ${savedAt}`);
  });

  test("a rollback that has begun goes through, though its checkpoint is deleted meanwhile", async ({ expect }) => {
    const sandbox = await paddock.create();
    await sandbox.sh("touch earlier");
    const { id } = await sandbox.createCheckpoint();
    await sandbox.sh("touch later");
    await sandbox.snapshots("hang");
    const rollingBack = sandbox.rollBack({ checkpoint: id });
    await expect.poll(stateOf(sandbox)).toBe("saving");
    await paddock.deleteCheckpoint({ id });
    await sandbox.snapshots("work");
    await rollingBack;
    await sandbox.killContainer();
    await expect.poll(stateOf(sandbox)).toBe("sleeping");
    await sandbox.wake({ from: "backup" });
    expect(await sandbox.sh("ls")).toBe("earlier");
  });

  test("after a reset in a rollback, the files and the records of checkouts are of one moment", async ({ expect }) => {
    await host.create("acme/docs", { "docs.txt": "docs\n" });
    const sandbox = await paddock.create();
    const { id } = await sandbox.createCheckpoint();
    await sandbox.addCheckout({ url: "https://github.com/acme/docs", path: "docs" });
    await sandbox.sleep();
    await paddock.act("resetAt", { owner: paddock.owner, sandbox: sandbox.id, state: "running" });
    await expect(sandbox.rollBack({ checkpoint: id })).rejects.toMatchObject({ code: "interrupted" });
    expect(await sandbox.sh("ls")).toBe("");
    expect((await sandbox.listCheckouts()).items).toEqual([]);
  });

  test("nothing stays of a sandbox that is deleted after its container died", async ({ expect }) => {
    const sandbox = await paddock.create();
    const filter = `--filter=name=${await paddock.act("objectId", { sandbox: sandbox.id })}`;
    await sandbox.killContainer();
    await expect.poll(stateOf(sandbox)).toBe("sleeping");
    await sandbox.delete();
    await expect.poll(() => paddock.docker("ps", "--all", "--quiet", filter), { interval: 2000 }).toBe("");
  });
});

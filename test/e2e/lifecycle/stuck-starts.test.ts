import { describe, test } from "vitest";
import { newOwner } from "../support/paddock.ts";
import { lastEvent, stateOf } from "../support/saves.ts";

const paddock = newOwner();

describe.concurrent("a platform whose calls never return", () => {
  test("a stuck start from a snapshot is given up and tried again, from the snapshot", async ({ expect }) => {
    const sandbox = await paddock.create();
    await sandbox.sh("echo kept > /tmp/only-in-the-snapshot");
    await sandbox.sleep();
    await sandbox.stall("interceptOutboundHttps");
    expect(await sandbox.sh("cat /tmp/only-in-the-snapshot")).toBe("kept");
    expect((await lastEvent(sandbox, "sandbox.start_retried")).reason).toMatch(/took over/);
    expect(await sandbox.sh("curl -sS https://elsewhere.test/")).toContain("egress_denied");
  });

  test("a sandbox is deleted while its wake is stuck, and the caller who waited is told", async ({ expect }) => {
    const sandbox = await paddock.create();
    await sandbox.sleep();
    await sandbox.stall("interceptOutboundHttps", 100);
    const waiting = sandbox.exec({ command: "true" }).catch((error) => error);
    await expect.poll(sandbox.containers).toHaveLength(1);
    await sandbox.delete();
    expect(await waiting).toMatchObject({ code: "not_found" });
    expect(await sandbox.containers()).toEqual([]);
  });

  test("a sandbox is deleted while its creation is stuck, and its name is free again", async ({ expect }) => {
    const labels = { "test-stall": "interceptOutboundHttps" };
    const creating = paddock.createSandbox({ name: "stuck", labels }).catch((error) => error);
    const listed = async () => (await paddock.listSandboxes()).items.find(({ name }) => name === "stuck")?.state;
    await expect.poll(listed).toBe("starting");
    await paddock.sandbox("stuck").delete();
    expect(await creating).toMatchObject({ code: "not_found" });
    expect(await paddock.createSandbox({ name: "stuck" })).toMatchObject({ state: "running" });
  });

  test("a sandbox is deleted while its save is stuck, though its container will not stop", async ({ expect }) => {
    const sandbox = await paddock.create();
    await sandbox.snapshots("hang");
    const sleeping = sandbox.sleep().catch((error) => error);
    await expect.poll(stateOf(sandbox)).toBe("saving");
    await sandbox.stall("destroy");
    await sandbox.delete();
    expect(await sleeping).toMatchObject({ code: "not_found" });
    await expect(sandbox.get()).rejects.toMatchObject({ code: "not_found" });
  });
});

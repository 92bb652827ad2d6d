import { setTimeout as delay } from "node:timers/promises";
import { describe, test } from "vitest";
import { attach } from "../commands/terminal-client.ts";
import { newOwner } from "../support/paddock.ts";

const paddock = newOwner();

/** A sandbox whose files never stop changing, so that every save has to pause it. */
async function busySandbox() {
  const sandbox = await paddock.create();
  await sandbox.startProcess({ command: "while :; do date +%N > clock; sleep 0.02; done" });
  return sandbox;
}

describe.concurrent("a save and the work that is running", () => {
  test("a shell's job runs on through a checkpoint, and a job stopped with Ctrl-Z stays stopped", async ({
    expect,
  }) => {
    const sandbox = await busySandbox();
    const states = () => sandbox.sh("ps -o state=,args= -C sleep | grep ' 30.$' || true");
    const terminal = await attach(paddock, sandbox, (await sandbox.createTerminal({})).id);
    terminal.type("sleep 301\r");
    await expect.poll(states).toBe("S sleep 301");
    terminal.type("\x1a");
    await expect.poll(states).toBe("T sleep 301");
    terminal.type("sleep 302; touch /tmp/next\r");
    await expect.poll(states).toBe("T sleep 301\nS sleep 302");

    for (const _ of [1, 2]) await sandbox.createCheckpoint();
    expect(await states()).toBe("T sleep 301\nS sleep 302");
    expect(await sandbox.sh("ls /tmp")).not.toContain("next");
    expect(terminal.screen().match(/Stopped/g)).toHaveLength(1);
    terminal.socket.close();
  });

  test("a command ends as it would have, though a checkpoint takes longer than its time limit", async ({ expect }) => {
    const sandbox = await busySandbox();
    const command = "touch /tmp/started; for _ in $(seq 20); do sleep 0.1; done";
    const running = sandbox.exec({ command, timeoutMs: 8000 });
    await sandbox.sh("until [ -e /tmp/started ]; do sleep 0.1; done");
    await sandbox.snapshots("hang");
    const checkpoint = sandbox.createCheckpoint();
    await delay(9000);
    await sandbox.snapshots("work");
    await checkpoint;
    expect(await running).toMatchObject({ outcome: "exited", exitCode: 0 });
  });

  test("the time for which the platform freezes a container does not count against a time limit", async ({
    expect,
  }) => {
    const sandbox = await paddock.create();
    const [container] = await sandbox.containers();
    const command = "touch /tmp/started; until [ -e /tmp/go ]; do sleep 0.1; done";
    const running = sandbox.exec({ command, timeoutMs: 8000 });
    await sandbox.sh("until [ -e /tmp/started ]; do sleep 0.1; done");
    await paddock.docker("pause", container);
    await delay(9000);
    await paddock.docker("unpause", container);
    await sandbox.sh("touch /tmp/go");
    expect(await running).toMatchObject({ outcome: "exited", exitCode: 0 });
  });
});

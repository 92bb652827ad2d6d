import { beforeAll, expect, test } from "vitest";
import { limits } from "../../../src/protocol/limits/index.ts";
import { newOwner } from "../support/paddock.ts";

// It counts its runs, waits while ~/hold is there, and fails if ~/fail is.
const INSTALL = `echo run >> ~/runs
mkdir -p node_modules
while [ -e ~/hold ]; do sleep 0.1; done
if [ -e ~/fail ]; then seq 5000; printf '\\033[31mno such package\\033[0m\\n' >&2; exit 3; fi
touch node_modules/built`;

const paddock = newOwner();
let sandbox;

const installOf = async (which = sandbox) => (await which.get()).checkouts[0].install;
const statusOf =
  (which = sandbox) =>
  async () =>
    (await installOf(which)).status;
const runs = async (which = sandbox) => Number(await which.sh("wc -l < ~/runs"));

beforeAll(async () => {
  sandbox = await paddock.create();
});

test("a command does not wait for an install, and says that one is running; the install outlives the object", async () => {
  await sandbox.sh("echo hello > a.txt; touch ~/hold ~/fail");
  expect(await sandbox.registerCheckout({ install: INSTALL })).toMatchObject({ install: { status: "running" } });
  expect((await sandbox.exec({ command: "true" })).advisories).toMatchObject([
    { kind: "installing", path: "/workspace" },
  ]);
  await sandbox.resetObject();
  await sandbox.sh("rm ~/hold");
  await expect.poll(statusOf()).toBe("failed");
  expect(await runs()).toBe(1);
});

test("a failed install is reported with the end of its output, although node_modules is there", async () => {
  const { advisories, stdout } = await sandbox.exec({ command: "ls -d node_modules" });
  expect(stdout).toBe("node_modules\n");
  expect(advisories).toMatchObject([{ kind: "install_failed", message: expect.stringContaining("exit code 3") }]);
  expect(advisories[0].untrustedOutput).toMatch(/\n5000\nno such package$/);
  expect(advisories[0].untrustedOutput.length).toBeLessThanOrEqual(limits.installOutputBytes);
  expect((await sandbox.get()).advisories).toMatchObject([{ kind: "install_failed" }]);
  const { items } = await sandbox.readProcessLogs({ id: (await installOf()).process });
  expect(items[0].data).toMatch(/^1\n2\n/);
});

test("an install is skipped only while this disk holds what the same install made", async () => {
  await sandbox.sh("rm ~/fail");
  const install = async () => (await sandbox.installDependencies({ wait: true })).skipped ?? false;
  expect([await install(), await install()]).toEqual([false, true]);
  expect(await sandbox.exec({ command: "rm -r node_modules; mkdir node_modules" })).not.toHaveProperty("advisories");
  expect([await install(), await runs()]).toEqual([false, 3]);
});

test("a large diff streams whole, with its length, by HTTP and by RPC", async () => {
  await sandbox.sh("head -c 6000000 /dev/urandom > big.bin");
  const response = await sandbox.diff();
  const patch = Buffer.from(await response.arrayBuffer());
  expect(Number(response.headers.get("content-length"))).toBe(patch.length);
  expect(patch.equals(Buffer.from(await (await sandbox.rpc("diff")).arrayBuffer()))).toBe(true);
  const check =
    "mkdir /tmp/copy; cd /tmp/copy; git apply; cmp big.bin /workspace/big.bin; ls /tmp/paddock-* 2>/dev/null; ls";
  expect(
    await sandbox.sh(`set -o pipefail; ${check}; rm -r /tmp/copy /workspace/big.bin`, { stdin: String(patch) }),
  ).toBe("big.bin");
});

test("an install that a sleep cuts short goes on at the next wake, and in a fork", async () => {
  await sandbox.sh("touch ~/hold");
  await sandbox.installDependencies({ force: true });
  await expect.poll(runs).toBe(4);
  expect(await sandbox.sleep()).toMatchObject({ checkouts: [{ install: { status: "pending" } }] });
  const { id: from } = await sandbox.createCheckpoint();

  for (const each of [await paddock.create({ from }), sandbox]) {
    await each.sh("rm ~/hold");
    await expect.poll(statusOf(each)).toBe("installed");
    expect(await runs(each)).toBe(5);
  }
});

test("a rollback brings back what was true of that disk, and no repository that was taken away", async () => {
  await sandbox.registerCheckout({ url: "git.test/acme/site", install: INSTALL });
  const { id: checkpoint } = await sandbox.createCheckpoint();
  await sandbox.removeCheckout({ path: "/workspace" });
  await sandbox.sh("touch ~/fail");
  await sandbox.registerCheckout({ install: INSTALL });
  await expect.poll(statusOf()).toBe("failed");

  await sandbox.rollBack({ checkpoint });
  const { checkouts, advisories } = await sandbox.get();
  expect([checkouts[0].url, checkouts[0].install.status, advisories]).toEqual([undefined, "installed", []]);
  expect(await sandbox.installDependencies()).toMatchObject({ skipped: true });
});

test("after a crash, an install or a checkout that no save holds is not claimed", async () => {
  await sandbox.sh("rm -r node_modules");
  await sandbox.createCheckpoint();
  await sandbox.snapshots("fail");
  expect(await sandbox.installDependencies({ wait: true })).toMatchObject({ status: "installed" });
  await sandbox.sh("mkdir late");
  await expect(sandbox.registerCheckout({ path: "late" })).rejects.toThrow("could not be saved");
  await sandbox.killContainer();
  await expect.poll(async () => (await sandbox.get()).checkouts).toMatchObject([{ install: { status: "pending" } }]);

  await sandbox.snapshots("work");
  await sandbox.wake();
  await expect.poll(statusOf()).toBe("installed");
  expect(await sandbox.sh("ls node_modules")).toBe("built");
});

test("an install that keeps being cut short is given up", async () => {
  await sandbox.sh("touch ~/hold");
  await sandbox.installDependencies({ force: true });
  for (let attempt = 1; attempt <= limits.installAttempts; attempt++) {
    await expect.poll(statusOf()).toBe("running");
    await sandbox.sleep();
    await sandbox.wake();
  }
  await expect.poll(installOf).toMatchObject({ status: "failed", reason: expect.stringContaining("attempts") });
});

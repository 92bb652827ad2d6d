import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { afterAll, expect, test, vi } from "vitest";
import { isAlive } from "../../scripts/local/shell.ts";
import { createClient } from "../../src/client/client.ts";
import { connect, platform } from "../e2e/support/paddock.ts";

const token = "a-made-up token";
const stateDir = await mkdtemp(join(tmpdir(), "paddock-start-"));
const { docker } = connect();
const groups = [];

afterAll(async () => {
  for (const pid of groups.filter((each) => isAlive(-each))) process.kill(-pid, "SIGINT");
  await vi.waitUntil(() => !groups.some((pid) => isAlive(-pid)), { timeout: 60_000 });
  await rm(stateDir, { recursive: true });
});

/** `npm start` in a process group of its own, as at a terminal. The suite's own platform runs beside it. */
async function npmStart() {
  const env = {
    ...process.env,
    PORT: "0",
    PADDOCK_STATE_DIR: stateDir,
    PADDOCK_ADMIN_TOKEN: token,
    ANTHROPIC_API_KEY: "from-the-shell",
  };
  const npm = spawn("npm", ["start"], { env, detached: true, stdio: ["ignore", "pipe", "inherit"] });
  groups.push(npm.pid);
  const lines = createInterface({ input: npm.stdout });
  const url = await new Promise((resolve, reject) => {
    lines.on("line", (line) => line.startsWith("Paddock is ready at ") && resolve(line.split(" ").at(-1)));
    lines.on("close", () => reject(new Error("npm start ended before it was ready")));
  });
  const { pid: wrangler } = JSON.parse(await readFile(join(stateDir, "server.json"), "utf8"));
  const signal = (name) => Promise.all([once(lines, "close"), process.kill(-npm.pid, name)]);
  return {
    url,
    wrangler,
    signal,
    paddock: createClient({ url, token }),
    tenant: createClient({ url, token, owner: "tenant" }),
  };
}

async function containersOf(client, name) {
  const { stdout } = await client.sandbox(name).exec({ command: "cat /etc/hostname" });
  const format = '--format={{index .Config.Labels "dev.workerd.session"}}';
  const session = await docker("inspect", format, stdout.trim());
  return () => docker("ps", "--all", "--quiet", `--filter=label=dev.workerd.session=${session}`);
}

test("Ctrl-C saves every owner's sandboxes and leaves nothing running; so does the start after a kill", async () => {
  const first = await npmStart();
  expect(first.url).not.toBe(platform.url);
  for (const client of [first.paddock, first.tenant]) {
    await client.createSandbox({ name: "work" });
    await client.sandbox("work").exec({ command: "echo first > notes" });
  }
  expect(await readFile(join(stateDir, "run/.dev.vars"), "utf8")).not.toContain("from-the-shell");
  const containers = await containersOf(first.paddock, "work");
  expect(await containers()).not.toBe("");
  await first.signal("SIGINT");
  expect(await containers()).toBe("");
  await expect.poll(() => isAlive(-first.wrangler)).toBe(false);

  const second = await npmStart();
  expect(await second.tenant.sandbox("work").exec({ command: "cat notes" })).toMatchObject({ stdout: "first\n" });
  await second.paddock.sandbox("work").exec({ command: "echo second >> notes" });
  await second.signal("SIGKILL");

  const third = await npmStart();
  const work = third.paddock.sandbox("work");
  expect(await work.exec({ command: "cat notes" })).toMatchObject({ stdout: "first\nsecond\n" });
  expect((await work.get()).lastRollback).toBeUndefined();
  expect(isAlive(second.wrangler)).toBe(false);
  await Promise.all([work.delete(), third.tenant.sandbox("work").delete()]);
  await third.signal("SIGINT");
}, 300_000);

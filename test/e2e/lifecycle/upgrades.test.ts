import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { run } from "../../../scripts/local/shell.ts";
import { useScriptedModel } from "../../../scripts/scripted-model/rules.ts";
import { startScriptedModel } from "../../../scripts/scripted-model/server.ts";
import { createClient } from "../../../src/client/index.ts";
import stored from "../../fixtures/state-1.json";
import { connect, platform } from "../support/paddock.ts";
import { lastEvent } from "../support/saves.ts";
import { startTestPlatform } from "../support/test-platform.ts";
import { readTree, sandboxWithTree } from "../support/tree.ts";

const folder = await mkdtemp(join(tmpdir(), "paddock-upgrade-"));
const main = join(folder, "worker.ts");
const dockerfile = join(folder, "image", "Dockerfile");
let running;
let paddock;

function release(name) {
  const worker = JSON.stringify(resolve("test/e2e/support/worker.ts"));
  const fetch = `(request, ...rest) => request.url.endsWith("/release") ? new Response("${name}") : worker.fetch(request, ...rest)`;
  return writeFile(main, `import worker from ${worker}; export * from ${worker}; export default { fetch: ${fetch} };`);
}

async function start(images) {
  running = await startTestPlatform(join(folder, "state"), (config) => {
    config.main = main;
    Object.assign(config.containers[0].images, images);
  });
  paddock = connect(running.address, "upgrader");
}

beforeAll(async () => {
  await mkdir(join(folder, "image"));
  await writeFile(dockerfile, `FROM ${platform.imageTags.default}\nRUN echo newer > /etc/release\n`);
  await mkdir(join(folder, "state"));
  await run(["tar", "-xzf", "test/fixtures/state-1.tar.gz", "-C", join(folder, "state")]);
  await release("first");
  await start({ newer: { dockerfile } });
});

afterAll(async () => {
  await running.stop({ discard: true });
  await rm(folder, { recursive: true });
});

test("all that the first release stored opens whole, and its agents go on where they were", async () => {
  const owner = createClient({ url: running.address.url, token: stored.token });
  const sandbox = owner.sandbox("stored");
  expect((await owner.listSandboxes()).items).toMatchObject([
    { name: "stored", state: "sleeping", labels: { kept: "yes" } },
  ]);
  expect(await sandbox.audit()).toMatchObject(stored.audit);
  expect(JSON.stringify(await sandbox.readProcessLogs({ id: stored.processId }))).toContain("logged");
  expect(await owner.getEgressRule({ name: "anthropic" })).toMatchObject({ credential: { header: "x-api-key" } });

  const model = await startScriptedModel();
  onTestFinished(() => model.close());
  await useScriptedModel(connect(running.address, "stored"), model);
  const fork = owner.sandbox((await owner.createSandbox({ from: stored.checkpoint })).id);
  // As if it had been saved while it worked.
  const marked = connect(running.address, "stored").sandbox((await sandbox.get()).id);
  await paddock.act("patchSave", { sandbox: marked.id, save: { live: true } });
  await marked.resetObject();
  for (const each of [sandbox, fork]) expect((await each.exec({ command: stored.listing })).stdout).toBe(stored.tree);
  expect((await sandbox.get()).lastRollback.cause).toMatch(/a backup taken while it worked/);
  expect((await fork.get()).lastRollback).toBeUndefined();
  expect((await sandbox.listCheckouts()).items).toMatchObject([{ path: "/workspace" }]);
  for (const session of stored.sessions) {
    expect(await sandbox.submitTurn({ session, prompt: "Which word?", wait: true })).toMatchObject({ status: "done" });
    expect(model.calls.at(-1).body).toContain("marzipan");
    expect((await sandbox.readTranscript({ session })).items[0].text).toContain("marzipan");
  }
  await Promise.all([sandbox.delete(), fork.delete()]);
});

test("a new release of the Worker leaves a running sandbox as it is, egress included", async () => {
  const { sandbox, tree } = await sandboxWithTree(paddock);
  const pid = await sandbox.sh("sleep 300 > /dev/null 2>&1 & echo $!");
  await release("second");
  await expect.poll(async () => (await paddock.http("/release")).text()).toBe("second");

  expect(await readTree(sandbox)).toBe(tree);
  expect(await sandbox.sh(`ps -o comm= ${pid}`)).toBe("sleep");
  expect(await sandbox.sh("curl -sS https://elsewhere.test/")).toContain("egress_denied");
  await sandbox.delete();
});

test("a sandbox takes another of the deployment's images at its next wake, and not before", async () => {
  await expect(paddock.create({ image: "missing" })).rejects.toMatchObject({
    message: expect.stringContaining("default, newer"),
  });
  const { sandbox, tree } = await sandboxWithTree(paddock);
  await sandbox.update({ image: "newer" });
  expect(await sandbox.exec({ command: "cat /etc/release" })).toMatchObject({ exitCode: 1 });
  await sandbox.sleep();
  expect(await sandbox.sh("cat /etc/release")).toBe("newer");
  expect(await readTree(sandbox)).toBe(tree);
  await sandbox.delete();
});

test("a daemon that speaks an older protocol is noticed and replaced, and no file is lost", async () => {
  const { sandbox, tree } = await sandboxWithTree(paddock);
  await sandbox.asRoot(`cd /opt/paddock/daemon; sed -i -E 's/DAEMON_PROTOCOL=[0-9]+/DAEMON_PROTOCOL=0/' main.cjs
    pkill -KILL -f '^node .*daemon/main.cjs'; sleep 0.2; setsid node main.cjs > /dev/null 2>&1 &
    until curl -s 127.0.0.1:29170; do sleep 0.1; done`);
  await sandbox.resetObject();
  // No call asks for the container, and its programs must not run on unseen.
  await expect.poll(async () => (await lastEvent(sandbox, "sandbox.restarted"))?.cause).toMatch(/another release/);
  expect(await readTree(sandbox)).toBe(tree);
  await sandbox.delete();
});

test("after a restart on a changed image, sandboxes and checkpoints are whole, and what was not saved is reported", async () => {
  const { sandbox, tree } = await sandboxWithTree(paddock, { autosave: false });
  const checkpoint = await sandbox.createCheckpoint();
  const { savedAt } = await sandbox.get();
  await sandbox.sh("touch unsaved");
  await running.stop();
  await start({ default: { dockerfile } });

  for (const each of [paddock.sandbox(sandbox.id), await paddock.create({ from: checkpoint.id })]) {
    expect(await readTree(each)).toBe(tree);
    expect(await each.sh("cat /etc/release")).toBe("newer");
    expect(await lastEvent(each, "sandbox.restored")).toMatchObject({
      source: "backup",
      reason: "the image has changed",
    });
  }
  expect((await paddock.sandbox(sandbox.id).get()).lastRollback).toMatchObject({ to: savedAt });
});

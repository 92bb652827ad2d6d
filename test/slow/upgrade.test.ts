import { spawn } from "node:child_process";
import { once } from "node:events";
import { cp, mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { afterAll, beforeAll, expect, test } from "vitest";
import { run } from "../../scripts/local/shell.ts";
import { startGitHost } from "../../scripts/mocks/git-host.ts";
import { startUpstream } from "../../scripts/mocks/upstream.ts";
import { startScriptedModel } from "../../scripts/scripted-model/server.ts";
import { createClient } from "../../src/client/index.ts";
import { AGENTS, KEYS, pause, sessionOf, useModel } from "../e2e/support/agents.ts";
import { connect } from "../e2e/support/paddock.ts";
import { lastEvent } from "../e2e/support/saves.ts";
import { SECRETS, startTestPlatform } from "../e2e/support/test-platform.ts";
import { PLANT_TREE } from "../e2e/support/tree.ts";

// Release 0.1.0 itself, started with its own `npm start` and driven by its own client, stores all that it can.
// The current code then opens the same state folder.
const RELEASE = "08e9077";
const LISTING = `find . ~/.config -path ./.git -prune -o -printf '%p %y %m %l\\n' -type f -readable -exec sha256sum {} + |
  LC_ALL=C sort | cat -v`;

const folder = await mkdtemp(join(tmpdir(), "paddock-upgrade-"));
const stateDir = join(folder, "state");
const checkout = join(folder, "release");
const main = join(folder, "worker.ts");
const model = await startScriptedModel();
const host = await startGitHost();
const tickets = await startUpstream((_, response) => response.end("a ticket"));
let stored;
let running;
let admin;
let owner;

async function withRelease(work) {
  await mkdir(checkout);
  await run(["git", "archive", `--output=${checkout}.tar`, RELEASE]);
  await run(["tar", "-xf", `${checkout}.tar`, "-C", checkout]);
  await writeFile(join(checkout, ".dev.vars"), `PADDOCK_SECRET_KEY=${SECRETS.PADDOCK_SECRET_KEY}\n`);
  const token = SECRETS.PADDOCK_ADMIN_TOKEN;
  const env = { ...process.env, PORT: "0", PADDOCK_STATE_DIR: stateDir, PADDOCK_ADMIN_TOKEN: token };
  const npm = spawn("npm", ["start"], { cwd: checkout, env, detached: true, stdio: ["ignore", "pipe", "inherit"] });
  const lines = createInterface({ input: npm.stdout });
  const url = await new Promise((resolve, reject) => {
    lines.on("line", (line) => line.startsWith("Paddock is ready at ") && resolve(line.split(" ").at(-1)));
    lines.on("close", () => reject(new Error("The release ended before it was ready")));
  });
  try {
    const client = await import(join(checkout, "dist/client.js"));
    return await work(client.createClient({ url, token, owner: "acme" }));
  } finally {
    await Promise.all([once(lines, "close"), process.kill(-npm.pid, "SIGINT")]);
  }
}

async function storeEverything(paddock) {
  await useModel(paddock, model);
  await paddock.putEgressRule(host.rule());
  const credential = { value: "made-up-tickets-key", header: "authorization", scheme: "bearer" };
  await paddock.putEgressRule({ name: "tickets", hosts: ["tickets.test"], upstream: tickets.url, credential });
  await host.create("acme/site");

  const egress = { rules: ["anthropic", "openai", "github", "tickets"] };
  await paddock.createSandbox({ name: "site", repo: { url: "acme/site" }, egress, env: { COLOUR: "teal" } });
  const sandbox = paddock.sandbox("site");
  await sandbox.exec({ command: `${PLANT_TREE}; curl -s https://tickets.test/1` });
  const sessions = {};
  for (const agent of AGENTS) {
    const { id: session } = await sandbox.createSession({ agent });
    await sandbox.submitTurn({ session, prompt: `The word to remember is marzipan-${agent}.`, wait: true });
    sessions[agent] = { id: session, transcript: await sandbox.readTranscript({ session }) };
  }
  const list = async () => (await sandbox.exec({ command: LISTING })).stdout.trimEnd();
  const checkpoint = { ...(await sandbox.createCheckpoint({ name: "planted" })), tree: await list() };
  await sandbox.exec({ command: "echo later >> README.md" });
  return {
    sessions,
    checkpoint,
    tree: await list(),
    audit: await sandbox.audit({ order: "oldest" }),
    record: await sandbox.get(),
    token: (await paddock.createToken()).token,
    readOnlyToken: (await paddock.createToken({ readOnly: true })).token,
  };
}

/** Has the running server take up the release's Worker or the current one, as a deploy does. Containers run on. */
async function deploy(name) {
  const current = JSON.stringify(resolve("test/e2e/support/worker.ts"));
  const chosen = name === "release" ? JSON.stringify(join(checkout, "src/index.ts")) : current;
  await writeFile(
    main,
    `import worker from ${chosen}; export * from ${current};
    export { DirectoryBackupGateway, Egress, Paddock, Registry, Sandbox } from ${chosen};
    export default { fetch: (request, ...rest) => request.url.endsWith("/deployed") ? new Response("${name}") : worker.fetch(request, ...rest) };`,
  );
  if (running) await expect.poll(async () => (await admin.http("/deployed")).text()).toBe(name);
}

beforeAll(async () => {
  stored = await withRelease(storeEverything);
  // It names the image that the release has built, with its own stand-ins.
  await cp(join(stateDir, "run/images/default"), join(folder, "image"), { recursive: true });
  await deploy("current");
  running = await startTestPlatform(stateDir, (config) => {
    config.main = main;
    config.containers[0].images.release = { dockerfile: join(folder, "image/Dockerfile") };
  });
  admin = connect(running.address, "acme");
  owner = createClient({ url: running.address.url, token: stored.token });
}, 1_200_000);

afterAll(async () => {
  await running?.stop({ discard: true });
  await Promise.all([model.close(), host.close(), tickets.close(), rm(folder, { recursive: true })]);
});

async function expectAgentsToRemember(sandbox) {
  for (const [agent, { id }] of Object.entries(stored.sessions)) {
    await sessionOf(sandbox, id).finish("Which word?");
    expect(model.calls.at(-1)).toMatchObject({ key: KEYS[agent], body: expect.stringContaining(`marzipan-${agent}`) });
  }
}

test("its token reads the sandbox's record, transcripts and audit log as they were", async () => {
  const sandbox = owner.sandbox("site");
  const { id, usage, env, egress, createdAt } = stored.record;
  expect(await sandbox.get()).toMatchObject({ id, usage, env, egress, createdAt, state: "sleeping" });
  expect(await sandbox.audit({ order: "oldest" })).toMatchObject(stored.audit);
  for (const { id: session, transcript } of Object.values(stored.sessions))
    expect(await sandbox.readTranscript({ session })).toEqual(transcript);
});

test("its read-only token sees no variable's value, and starts no container", async () => {
  const sandbox = createClient({ url: running.address.url, token: stored.readOnlyToken }).sandbox("site");
  await expect(sandbox.readFile({ path: "README.md" })).rejects.toThrow();
  const record = await sandbox.get();
  expect(record.state).toBe("sleeping");
  expect(JSON.stringify(record)).toContain("COLOUR");
  expect(JSON.stringify(record)).not.toContain("teal");
});

test("the files are whole, the sealed rule still adds its key, and both agents remember", async () => {
  const sandbox = admin.sandbox(stored.record.id);
  expect(await sandbox.sh(LISTING)).toBe(stored.tree);
  expect(await (await sandbox.diff()).text()).toContain("+later");
  expect(await sandbox.sh("curl -s https://tickets.test/2")).toBe("a ticket");
  expect(tickets.requests.at(-1).headers.authorization).toBe("Bearer made-up-tickets-key");
  await expectAgentsToRemember(sandbox);
});

test("its checkpoint forks and rolls back, with the conversations", async () => {
  const fork = await admin.create({ from: stored.checkpoint.id });
  expect(await fork.sh(LISTING)).toBe(stored.checkpoint.tree);
  await expectAgentsToRemember(fork);
  await fork.sh("touch later");
  await fork.rollBack({ checkpoint: stored.checkpoint.id });
  expect(await fork.sh(LISTING)).toBe(stored.checkpoint.tree);
});

test("the sandbox and its forks have a budget, and only a caller can push from them", async () => {
  for (const sandbox of [admin.sandbox(stored.record.id), await admin.create({ from: stored.checkpoint.id })]) {
    const { budget, usage } = await sandbox.get();
    expect(budget.tokens).toBeGreaterThan(usage.tokens);
    await sandbox.sh("chmod 644 unreadable");
    const { commit } = await sandbox.gitCommit({ message: "Plant a tree" });
    const branch = `paddock/${sandbox.id}`;
    expect(await sandbox.exec({ command: `git push origin HEAD:refs/heads/${branch}` })).toMatchObject({ exitCode: 1 });
    await sandbox.gitPush();
    expect(await host.git("acme/site", "rev-parse", branch)).toBe(commit);
  }
});

test("a deploy in the middle of one of its turns keeps the unsaved files, stops the agent and says so", async () => {
  await admin.sleepAll();
  await deploy("release");
  const client = await import(join(checkout, "dist/client.js"));
  const old = client.createClient({ url: running.address.url, token: running.address.token, owner: "busy" });
  await useModel(old, model);
  const { id } = await old.createSandbox({ image: "release" });
  const before = old.sandbox(id);
  // A server keeps its images' names, so this is how the next container gets the current one.
  await before.update({ image: "default" });
  const { id: session } = await before.createSession({ agent: "claude" });
  await before.submitTurn({ session, prompt: "The word to remember is nougat.", wait: true });
  const { step, reached, go } = pause({ run: "touch too-late" });
  model.on("Start the work.", { run: "echo unsaved > from-the-agent" }, step);
  const turn = await before.submitTurn({ session, prompt: "Start the work." });
  await reached;
  await before.exec({ command: PLANT_TREE });
  const tree = (await before.exec({ command: LISTING })).stdout.trimEnd();

  await deploy("current");
  const sandbox = connect(running.address, "busy").sandbox(id);
  await expect.poll(async () => (await lastEvent(sandbox, "sandbox.restarted"))?.cause).toMatch(/another release/);
  go();
  expect(await sessionOf(sandbox, session).ended(turn)).toMatchObject({ status: "failed", code: "container_lost" });
  expect(await sandbox.sh(LISTING)).toBe(tree);
  expect((await sandbox.get()).lastRollback).toBeUndefined();
  await sessionOf(sandbox, session).finish("Which word?");
  expect(model.calls.at(-1).body).toContain("nougat");
}, 600_000);

import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, expect, test } from "vitest";
import { startGitHost } from "../../../scripts/mocks/git-host.ts";
import { unlessMissing } from "../../../src/objects/calls.ts";
import { ownerWithModel } from "../support/agents.ts";
import { newOwner, platform } from "../support/paddock.ts";
import { builtCli, envFor, folderWith, originOf, repositoryWith, sh, write } from "./support.ts";

const { paddock, script, callWith } = await ownerWithModel();
const keyless = newOwner();
const cli = await builtCli(await envFor(paddock, platform));
const host = await startGitHost();
afterAll(() => host.close());
afterEach(() => paddock.deleteAll());

const read = (folder, path) => readFileSync(join(folder, path), "utf8");

test("a folder goes up as git sees it, and the changes come home as a patch and as a branch", async () => {
  const top = repositoryWith({
    ".gitignore": "*.log\n",
    "app/crlf.txt": "one\r\ntwo\r\n",
    "app/.gitignore": "*.gen\n",
    "app/tracked.gen": "old\n",
    "app/deleted.txt": "gone\n",
    "app/notes.txt": "committed\n",
    "other/a.txt": "elsewhere\n",
  });
  const remote = originOf(top);
  sh(top, "rm app/deleted.txt; ln -s ../other/a.txt app/link; git init app/inner");
  const untracked = {
    ".env": "KEY=secret",
    "debug.log": "",
    "@new é.txt": "",
    "inner/b.txt": "",
    "notes.txt": "dirty\n",
  };
  const app = write(join(top, "app"), untracked);

  const task = script(
    { run: "echo FILES $(find . -name .git -prune -o ! -type d -print | LC_ALL=C sort) $(cat notes.txt) END" },
    { run: "sed -i s/two/three/ crlf.txt; echo new | tee tracked.gen build.log; printf '\\0\\377' > made.bin" },
    { say: ["All \x1b]0;pw", "ned\x07do\x1b[", "2Jne."] },
  );
  const { stdout, stderr } = await cli.ok(["run", ".", task, "--apply", "--branch", "fix", "--rm"], { cwd: app });

  expect(callWith(task).body).toContain(
    "FILES ./.gitignore ./@new é.txt ./crlf.txt ./inner/b.txt ./link ./notes.txt ./tracked.gen dirty END",
  );
  expect(stderr).toMatch(/\.env stays here.*\nAll done\.\n.*✔ done · 3 files \+2 -2 · tokens: \d+ in, 30 out/s);
  expect(stderr).not.toContain("\x1b");
  expect(stdout).toMatch(/^diff --git a\/crlf.txt.*-two\r\n\+three\r\n/s);
  expect(["crlf.txt", "tracked.gen", "notes.txt"].map((path) => read(app, path))).toEqual([
    "one\r\nthree\r\n",
    "new\n",
    "dirty\n",
  ]);
  expect([...readFileSync(join(app, "made.bin"))]).toEqual([0, 255]);
  expect(sh(remote, "git diff --name-only fix~ fix")).toBe("app/crlf.txt\napp/made.bin\napp/tracked.gen");
  expect(sh(remote, "git log -1 --format=%B fix")).toMatch(/^Update crlf.txt, made.bin and tracked.gen in app\n/);
  expect(sh(remote, "git log -1 --format=%B fix")).not.toContain(task);
  expect(stderr).toMatch(/Only app\/ is sent.*other\/.*--whole-repo/);
  expect(sh(top, "git diff --cached --name-only; git branch")).toBe("* main");
  const left = await Promise.all([paddock.listSandboxes(), paddock.listTasks(), paddock.listAllCheckpoints()]);
  expect(left.flatMap(({ items }) => items)).toEqual([]);
});

test("--apply refuses to overwrite what was changed meanwhile, and the work is kept", async () => {
  const folder = folderWith({ "a.txt": "old\n", "b.txt": "old\n" });
  const task = script({ run: "echo agent | tee a.txt b.txt" }, () => {
    write(folder, { "b.txt": "mine\n" });
    return { say: "Done." };
  });
  const options = ["--apply", "--rm", "--name=kept", "--agent=codex", "--json"];
  const { code, stdout, stderr } = await cli.run(["run", folder, task, ...options]);
  expect(JSON.parse(stdout)).toMatchObject({
    sandbox: "kept",
    turn: { status: "done", text: "Done.", usage: { outputTokens: 20 } },
    diff: expect.stringContaining("+agent"),
    applied: false,
    error: { code: "conflict" },
  });
  expect([code, read(folder, "a.txt"), read(folder, "b.txt")]).toEqual([1, "old\n", "mine\n"]);
  expect(stderr).toMatch(/Nothing was applied.*b\.txt/s);

  write(folder, { "b.txt": "old\n" });
  await cli.ok(["apply", "kept"], { cwd: folder });
  expect(sh(folder, "cat a.txt b.txt; ls -A")).toBe("agent\nagent\na.txt\nb.txt");
  expect((await cli.ok(["logs", "kept"])).stdout).toMatch(/> cue-.*tee a\.txt.*Done\.\n.*turn\.ended done/s);

  await paddock.sandbox("kept").writeFile({ path: "c.txt", body: "by hand\n" });
  expect((await cli.ok(["diff", "kept"])).stderr).toContain("add --live");
  await cli.ok(["apply", "kept", "--live"], { cwd: folder });
  expect(read(folder, "c.txt")).toBe("by hand\n");
});

test("at a terminal it asks first, and Ctrl-C cancels the task and shows the work so far", async () => {
  const task = script(
    { run: "touch refused\ndescription: none" },
    { run: "echo allowed > a.txt" },
    { run: "touch b; sleep 301" },
  );
  const terminal = cli.atTerminal(["run", folderWith({ "a.txt": "" }), task, "--name=asked"], {
    env: { NO_COLOR: "1" },
  });
  for (const [command, answer] of [
    ["touch refused", "no: leave it be"],
    ["echo allowed > a.txt", "y"],
    ["touch b; sleep 301", "Y"],
  ]) {
    await terminal.shows(`$ ${command}`);
    terminal.type(`${answer}\r`);
  }
  const sandbox = paddock.sandbox("asked");
  await expect.poll(async () => (await sandbox.exec({ command: "pgrep -xf 'sleep 301'" })).exitCode).toBe(0);
  terminal.type("\x03");

  expect(await terminal.exited).toBe(130);
  expect(terminal.screen()).toMatch(/\+allowed.*✘ cancelled · 2 files/s);
  expect(terminal.screen()).toContain("> description: none");
  expect(terminal.screen()).not.toMatch(/\[\d+m/);
  expect(callWith(task).body).toContain("leave it be");
  expect([(await paddock.listTasks()).items[0].status, (await sandbox.get()).state]).toEqual(["cancelled", "sleeping"]);
});

test("a repository is planned for, and then changed and pushed", async () => {
  await host.create("acme/site");
  await paddock.putEgressRule(host.rule());
  const planning = script({ run: "touch early" }, { say: "First add a file." });
  const plan = await cli.ok(["run", "acme/site", "-", "--plan", "--name=site"], { input: planning });
  expect(plan.stdout).toBe("First add a file.\n");

  const doing = script({ ask: "Which name?", options: ["red", "blue"] }, { run: "echo new > blue" });
  const done = await cli.json(["continue", "site", doing, "--ask", "--check", "test -f blue"], { input: "2\ny\n" });
  expect(done).toMatchObject({ turn: { status: "done" }, files: [{ path: "blue" }], check: { exitCode: 0 } });
  expect(callWith(doing).body).toContain("First add a file.");
  expect(
    callWith(doing).heard.find(({ from, text }) => from === "tool" && text.includes("Which name?")).text,
  ).toContain("blue");
  const { revision } = await cli.json(["diff", "site", "--stat"]);
  expect((await cli.run(["push", "site", "--revision=0"])).stderr).toContain("has changed since you read it");
  const { branch } = await cli.json(["push", "site", `--revision=${revision}`]);
  expect(await host.git("acme/site", "show", `${branch}:blue`)).toBe("new");
});

test("--tries compares forks by --check, and keeps the best", async () => {
  await host.create("acme/tries");
  await paddock.putEgressRule(host.rule());
  const answers = ["echo wrong > answer", "echo right > answer"];
  const task = script(() => ({ run: answers.shift() }));
  const check = "touch built; grep right answer";
  const { stdout, stderr } = await cli.ok([
    "run",
    "acme/tries",
    task,
    "--tries=2",
    "--fixes=0",
    "--name=race",
    "--check",
    check,
    "--branch=paddock/best",
    "--agent=codex",
  ]);

  expect(stderr).toMatch(
    /\(best\).*\nstatus +done +done\ncheck +(passed +failed \(exit 1\)|failed \(exit 1\) +passed)\n/,
  );
  expect(stdout).toMatch(/\+right\n$/);
  expect(await host.git("acme/tries", "diff", "--name-only", "main", "paddock/best")).toBe("answer");
  expect(await host.git("acme/tries", "show", "paddock/best:answer")).toBe("right");

  const loser = /race-1 \(best\)/.test(stderr) ? "race-2" : "race-1";
  expect((await cli.ok(["diff", loser])).stdout).toMatch(/\+wrong\n$/);
  await cli.ok(["rm", loser, "--yes"]);
  expect((await cli.ok(["diff", "race"])).stdout).toBe(stdout);
  await cli.ok(["rm", "race", "--yes"]);
  expect((await paddock.listAllCheckpoints()).items).toEqual([]);
});

test("a folder queues past the quota, and outlives a crash during the install, and the install's failure", async () => {
  const folder = folderWith({ a: "", large: randomBytes(5_000_000) });
  const { running } = await paddock.setQuota({ owner: paddock.owner });
  await paddock.setQuota({ owner: paddock.owner, running: 0 });
  const options = ["--agent=codex", "--install=sleep 302", "--detach", "--lifetime=1h"];
  const { id, status } = await cli.json(["run", folder, script({ run: "wc -c < large > a" }), ...options]);
  expect(status).toBe("queued");
  await paddock.setQuota({ owner: paddock.owner, running });

  const sandbox = paddock.sandbox(`task-${id}-try-0`);
  const processOf = async () => (await unlessMissing(sandbox.get()))?.checkouts[0]?.install?.process;
  await expect.poll(processOf, { timeout: 120_000 }).toBeDefined();
  const first = await processOf();
  await paddock.sandbox((await sandbox.get()).id).killContainer();
  await expect.poll(async () => (await processOf()) ?? first, { timeout: 120_000 }).not.toBe(first);
  // An install that has failed before the task asks about it runs once more.
  const hasGoneOn = async () => {
    const { install } = (await unlessMissing(sandbox.get()))?.checkouts[0] ?? {};
    if (install?.status === "running") await unlessMissing(sandbox.killProcess({ id: install.process }));
    return (await paddock.getTask({ id })).tries[0].session;
  };
  await expect.poll(hasGoneOn, { timeout: 120_000 }).toBeDefined();

  const { stderr } = await cli.ok(["tasks", "attach", id, "--apply"]);
  expect(stderr).toMatch(/Dependencies are not installed.*✔ applied/s);
  const { tries } = await paddock.getTask({ id });
  expect(await paddock.sandbox(tries[0].sandbox).get()).toHaveProperty("expiresAt");
  expect(read(folder, "a")).toBe("5000000\n");
});

test("continue, diff and push are of the work of a session that has a worktree", async () => {
  await host.create("acme/trees");
  await paddock.putEgressRule(host.rule());
  const sandbox = await paddock.create({ repo: { url: "acme/trees", warmStart: false } });
  await sandbox.createSession({ agent: "codex", worktree: true });
  const done = await cli.json(["continue", sandbox.id, script({ run: "echo new > made" }), "--check=test -f made"]);
  expect(done).toMatchObject({
    files: [{ path: "made" }],
    diff: expect.stringContaining("+new"),
    check: { exitCode: 0 },
  });
  expect(await paddock.getTask({ id: done.task })).toMatchObject({ status: "done", sandbox: sandbox.id });
  expect([(await sandbox.get()).state, (await sandbox.listCheckpoints()).items]).toEqual(["running", []]);
  expect(await cli.json(["diff", sandbox.id])).toEqual({ diff: done.diff });
  expect(await cli.json(["diff", sandbox.id, "--path=/workspace"])).toEqual({ diff: "" });
  const [, revision] = /Revision (\S+)/.exec((await cli.ok(["diff", sandbox.id, "--stat"])).stderr);
  expect((await cli.run(["push", sandbox.id, "--revision=0"])).stderr).toContain("have changed since you read");
  const { branch } = await cli.json(["push", sandbox.id, `--revision=${revision}`]);
  expect(await host.git("acme/trees", "show", `${branch}:made`)).toBe("new");
});

test("with no key it says how to set one, and leaves no sandbox", async () => {
  const { code, stderr } = await cli.run(["run", folderWith({ a: "" }), "Do it"], {
    env: await envFor(keyless, platform),
  });
  expect([code, stderr]).toEqual([1, expect.stringContaining("paddock providers key anthropic")]);
  expect((await keyless.listSandboxes()).items).toEqual([]);
});

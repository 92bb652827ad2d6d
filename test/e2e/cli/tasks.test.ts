import { once } from "node:events";
import { connect, createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { containing, pause } from "../support/agents.ts";
import { platform } from "../support/paddock.ts";
import { FIX, handleOn, PROJECT, taskWorld, useOperator } from "../tasks/support.ts";
import { builtCli, envFor, folderWith, sh } from "./support.ts";

const { model, newTeam, script } = await taskWorld();
const team = await newTeam();
const cli = await builtCli(await envFor(team.paddock, platform));

/** A way to the platform that a test can break off. */
async function breakableLink() {
  const sockets = new Set();
  const link = { isUp: true };
  const server = createServer((client) => {
    if (!link.isUp) return client.destroy();
    const upstream = connect(Number(new URL(platform.url).port), "127.0.0.1");
    for (const each of [client, upstream]) sockets.add(each.on("error", () => each.destroy()));
    client.pipe(upstream).pipe(client);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const cut = () => {
    link.isUp = false;
    for (const each of sockets) each.destroy();
  };
  onTestFinished(() => {
    cut();
    server.close();
  });
  return Object.assign(link, { url: `http://127.0.0.1:${server.address().port}`, cut });
}

const says = ({ child }, words) =>
  new Promise((resolve) => child.stderr.on("data", (text) => String(text).includes(words) && resolve()));

test("a detached task waits for its budget and for consent, and ends as a pull request", async () => {
  const prompt = script(FIX, { run: "mkdir -p .github/workflows; echo 'on: push' > .github/workflows/ci.yml" });
  const options = ["--pr", "--detach", "--budget=1", "--name=away", "--agent=codex"];
  const task = handleOn(team, (await cli.ok(["run", team.name, prompt, ...options])).stdout.trim());
  await task.waiting();
  const list = await cli.ok(["tasks"]);
  expect(list.stdout).toMatch(/\naway +waiting \(budget exceeded\)/);
  expect(list.stderr).toContain("paddock budget away <amount>");
  expect((await cli.ok(["tasks", "allow", "away", "https://docs.test/a"])).stdout).toBe("docs.test\n");

  await cli.ok(["tasks", "budget", "away", "1m"]);
  const attached = await cli.run(["tasks", "attach", "away"]);
  expect(attached).toMatchObject({ code: 1, stdout: containing("+on: push") });
  expect(attached.stderr).toMatch(/sed -i.*ci\.yml.*--allow-ci-changes.*paddock push away/s);

  const { pullRequest, branch } = await cli.json(["tasks", "deliver", task.id, "--allow-ci-changes"]);
  expect([pullRequest.number, branch]).toEqual([team.pullRequests()[0].number, `paddock/${task.id}`]);
  expect((await cli.ok(["tasks", "show", "away"])).stdout).toMatch(
    /Status +done\n.*Delivered +http.*away +codex +done +2 files/s,
  );
  await cli.ok(["tasks", "rm", "away", "--yes"]);
  expect((await team.paddock.listSandboxes()).items).toEqual([]);
});

test("a run outlives a lost connection, has a failed check fixed, and flags a changed test", async () => {
  const [link, folder, halfway] = [await breakableLink(), folderWith(PROJECT), pause({ say: "First answer." })];
  const prompt = script(useOperator("*"), halfway.step);
  model.on(
    "Fix the cause",
    FIX,
    { run: "mkdir /artifacts/logs; echo kept > /artifacts/logs/run.txt" },
    { run: "sed -i 's/(2, 3), 5/(1, 1), 2/' sum.test.js" },
    { say: "Second answer." },
  );
  const options = ["--check=node --test", "--apply", "--agent=codex", "--json"];
  const run = cli.begin(["run", folder, prompt, ...options], { env: { PADDOCK_URL: link.url } });
  await halfway.reached;
  link.cut();
  await says(run, "The connection was lost");
  halfway.go();
  link.isUp = true;

  const { code, stdout, stderr } = await run.ended;
  expect(code, stderr).toBe(0);
  expect(stderr).toMatch(
    /Connected again.*First answer.*The check failed \(exit 1\).*Second answer.*✔ check passed\n⚑ review: /s,
  );
  expect(stderr.match(/a \* b/g)).toHaveLength(1);
  expect(JSON.parse(stdout)).toMatchObject({
    applied: true,
    check: { command: "node --test", exitCode: 0 },
    flags: [{ kind: "test_changed", path: "sum.test.js" }],
  });
  expect(sh(folder, "cat sum.js")).toContain("a + b");

  const { task } = JSON.parse(stdout);
  expect(stderr).toContain("It left 1 artifact: paddock artifacts");
  expect((await cli.run(["artifacts", task, folder])).stderr).toContain("is not empty");
  await cli.ok(["artifacts", task, `${folder}/saved`]);
  expect(sh(folder, "cat saved/logs/run.txt")).toBe("kept");
});

test("a closed terminal leaves the task at work, and an agent that changes nothing does not pass a failing check", async () => {
  const thinking = pause({ say: "I cannot." });
  const options = ["--check=node --test", "--name=idle", "--agent=codex"];
  const run = cli.begin(["run", team.name, script(thinking.step), ...options]);
  await thinking.reached;
  run.child.kill("SIGHUP");
  expect((await run.ended).code).toBe(129);
  thinking.go();

  const { code, stderr } = await cli.run(["tasks", "attach", "idle"]);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/✔ done · no changes.*✘ check failed \(exit 1\)/s)]);
});

test("a repository that is not there fails the run with its cause", async () => {
  const { code, stdout } = await cli.run(["run", "acme/nowhere", "Do it", "--json"]);
  expect([code, JSON.parse(stdout).error]).toEqual([1, { code: "setup_failed", message: containing("acme/nowhere") }]);
});

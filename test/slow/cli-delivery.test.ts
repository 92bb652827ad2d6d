import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, expect, test } from "vitest";
import { startGitHost } from "../../scripts/mocks/git-host.ts";
import { builtCli, envFor, originOf, repositoryWith, sh } from "../e2e/cli/support.ts";
import { containing, newSession, ownerWithModel } from "../e2e/support/agents.ts";
import { platform } from "../e2e/support/paddock.ts";

const { paddock, script, callWith } = await ownerWithModel();
const cli = await builtCli(await envFor(paddock, platform));
const host = await startGitHost();
afterAll(() => host.close());
afterEach(() => paddock.deleteAll());

test("a monorepo with CRLF on disk goes up whole, and each turn's new work is applied and pushed", async () => {
  const top = repositoryWith({ "AGENTS.md": "Be brief.\n", "lib/b.txt": "b\n", "web/a.txt": "one\ntwo\nthree\n" });
  const [origin, web] = [originOf(top), join(top, "web")];
  sh(top, "git config core.autocrlf true; git ls-files | xargs rm; git checkout .");
  const deliver = ["--apply", "--branch=work"];

  const first = `- ${script(
    { run: "echo SEEN $PWD $(git log --format=%s) $(git status --short) $(ls ..) END" },
    { run: "printf 'one\\nfirst\\nthree\\n' > a.txt" },
  )}`;
  const { stdout } = await cli.ok(["run", ".", first, "--whole-repo", "--name=mono", ...deliver], { cwd: web });
  expect(callWith(first).body).toContain("SEEN /workspace/web Start AGENTS.md lib web END");
  expect(stdout).toMatch(/\n one\n-two\n\+first\n three\n$/);

  const second = script({ run: "sed -i s/first/second/ a.txt; echo c >> ../lib/b.txt" });
  await cli.ok(["continue", "mono", second, ...deliver, "-m", "fix: go on"]);
  expect(sh(top, "cat web/a.txt lib/b.txt; echo .")).toBe("one\r\nsecond\r\nthree\r\nb\r\nc\r\n.");
  expect(sh(origin, "git log --format=%s main..work; git show work:web/a.txt")).toBe(
    "fix: go on\nUpdate web/a.txt\none\nsecond\nthree",
  );

  const merge = `git commit -qam mine; git checkout -qb other HEAD~; echo other > a.txt; git commit -qam other; git merge main`;
  const gaveUp = await cli.run(["continue", "mono", script({ run: merge }, { say: "I give up." }), ...deliver]);
  const refusal = /Nothing was (pushed|applied)\. A git merge is unfinished.*web\/a\.txt/;
  expect(gaveUp).toMatchObject({ code: 1, stdout: containing("+<<<<<<<"), stderr: expect.stringMatching(refusal) });
  expect((await cli.run(["apply", "mono"], { cwd: web })).stderr).toMatch(refusal);
  expect(readFileSync(join(web, "a.txt"), "utf8")).toBe("one\r\nsecond\r\nthree\r\n");
});

test("what an install wrote is not delivered", async () => {
  const folder = repositoryWith({ "version.txt": "0\n" });
  const origin = originOf(folder);
  const options = ["--install=echo 1 | tee version.txt made.txt", "--apply", "--push", "--agent=codex"];
  const result = await cli.json(["run", folder, script({ say: "Nothing to do." }), ...options]);
  expect(result).toMatchObject({ files: [], diff: "", applied: false });
  expect([sh(origin, "git branch"), sh(folder, "git status --short")]).toEqual(["* main", ""]);
});

test("when a hook or the CI rule stops a sandbox's push, the work is shown and the error says how to go on", async () => {
  await host.create("acme/hooks");
  await paddock.putEgressRule(host.rule());
  const hook = `--install=echo 'grep -q ^fix: $1 || { echo wants fix; exit 1; }' > .git/hooks/commit-msg; chmod +x .git/hooks/*`;
  const task = script({ run: "mkdir -p .github/workflows; echo 'on: push' > .github/workflows/ci.yml" });
  await cli.ok(["create", "hooks", "acme/hooks", hook]);
  const run = await cli.run(["continue", "hooks", task, "--push", "--check=true"]);
  expect(run).toMatchObject({ code: 1, stdout: containing("+on: push") });
  expect(run.stderr).toMatch(/✔ check passed.*wants fix.*paddock push hooks --message/s);

  expect((await cli.run(["push", "hooks", "-m", "fix: add CI"])).stderr).toMatch(/ci\.yml.*--allow-ci-changes/s);
  const { branch } = await cli.json(["push", "hooks", "--allow-ci-changes"]);
  expect(await host.git("acme/hooks", "log", "--format=%B", `main..${branch}`)).toBe("fix: add CI");

  const created = await cli.json(["create", "pusher", "--agent-push", "--allow-ci-changes"]);
  expect(created).toMatchObject({ agentPush: true, allowCiChanges: true });
});

test("a turn that waits is shown, answered and cancelled, and continue keeps the session's approvals", async () => {
  const sandbox = await paddock.create({ name: "asks" });
  await sandbox.registerCheckout({ install: false });
  const session = await newSession(sandbox, { agent: "claude", approvals: "ask" });
  const turn = await session.submit(script({ run: "touch allowed" }, { run: "touch never" }));
  await session.nextRequest();

  expect((await cli.ok(["ls"])).stdout).toMatch(/asks +waiting/);
  expect((await cli.ok(["logs", "asks"])).stdout).toMatch(/waits for approval.*touch allowed/);
  expect(await cli.json(["answer", "asks"])).toMatchObject({ items: [{ summary: "touch allowed" }] });
  const { stdout, stderr } = await cli.ok(["answer", "asks"]);
  expect(stdout + stderr).toContain("rest of this session: exactly this command in /workspace");
  expect((await cli.run(["answer", "asks", "maybe"])).stderr).toContain("Answer yes, always, no");
  expect(await cli.json(["answer", "asks", "yes"])).toMatchObject({ outcome: "allowed" });
  await session.nextRequest();
  expect(await cli.json(["cancel", "asks"])).toMatchObject({ items: [{ id: turn.id, status: "cancelled" }] });

  const unanswered = await cli.ok(["continue", "asks", "-"], { input: script({ run: "touch unasked" }) });
  expect(unanswered.stderr).toContain("add --yes");
  expect(await session.call("getSession")).toMatchObject({ approvals: "ask" });

  // Its stdin stays open and silent, and the answer comes from another terminal.
  const waiting = cli.begin(["continue", "asks", script({ run: "touch elsewhere" })], { input: null });
  await session.nextRequest();
  await cli.ok(["answer", "asks", "y"]);
  expect((await waiting.ended).code).toBe(0);
  expect(await sandbox.sh("ls")).toBe("allowed\nelsewhere");
});

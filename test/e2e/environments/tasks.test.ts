import { expect, test } from "vitest";
import { taskWorld } from "../tasks/support.ts";
import { packageMirrors, serviceOf } from "./support.ts";

const { model, newTeam, script } = await taskWorld();
const mirrors = await packageMirrors();

async function teamWith(file, files = {}) {
  const team = await newTeam({ files: { "paddock.json": JSON.stringify(file), "page.txt": "old", ...files } });
  await mirrors.useFor(team.paddock);
  return team;
}

test("a task has its starting commit's check, in a fork with the agent's packages and with services on its diff", async () => {
  const check = 'test "$(curl -s localhost:3000)" = new && test -f node_modules/client.js && hello';
  // With a script of its own, the check's install starts afresh, and takes away what set-up has generated.
  const scripts = { postinstall: "rm -rf node_modules; mkdir node_modules" };
  const team = await teamWith(
    { services: { site: serviceOf("page.txt", 3000) }, setup: "touch node_modules/client.js; mkdir ~/once", check },
    { "package.json": JSON.stringify({ scripts }), ".gitignore": "node_modules" },
  );
  const prompt = script(
    { run: "curl -s localhost:3000 > seen.txt; sudo apt-get install -y hello" },
    { run: `printf new > page.txt; echo '{"check": "true"}' > paddock.json` },
    { say: "Done." },
  );
  const task = await team.start({ prompt });

  const { baseline, tries, ...record } = await task.done();
  expect(record.check.command).toBe(check);
  expect(baseline).toMatchObject({ passed: false, exitCode: 1 });
  expect(tries).toMatchObject([
    { added: { packages: ["hello"] }, checks: [{ passed: true, output: "Hello, world!\n" }] },
  ]);
  expect(await task.diff()).toMatch(/b\/seen\.txt\n@@.*\n\+old/);
});

test("a mistyped key or an unknown package fails a task by name, before any token is spent", async () => {
  const team = await teamWith({ pakages: ["tree"] });
  const prompt = script({ say: "Never said." });
  const environment = { packages: ["tree", "no-such-package"] };
  const started = await Promise.all([team.start({ prompt }), team.start({ prompt, repo: undefined, environment })]);

  const failure = (reason) => ({ code: "setup_failed", reason: expect.stringContaining(reason), usage: { tokens: 0 } });
  expect(await Promise.all(started.map((task) => task.settled()))).toMatchObject([
    failure('paddock.json: Unrecognized key: "pakages"'),
    failure("Unable to locate package no-such-package"),
  ]);
  expect(model.calls.filter(({ body }) => body.includes(prompt))).toEqual([]);
});

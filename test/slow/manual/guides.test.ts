import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { startGitHub } from "../../../scripts/mocks/github.ts";
import { deliver, Visitors } from "../../../scripts/mocks/github-visitors.ts";
import { startNpmRegistry } from "../../../scripts/mocks/npm-registry.ts";
import { envFor } from "../../e2e/cli/support.ts";
import { packageMirrors } from "../../e2e/environments/support.ts";
import { platform } from "../../e2e/support/paddock.ts";
import { FIX, PROJECT, taskWorld } from "../../e2e/tasks/support.ts";
import { blocksOf, printedBy, readerOf } from "./reader.ts";

const { model, newTeam, script } = await taskWorld();
const mirrors = await packageMirrors({ conda: [["postgresql=17", "redis-server", "pv"]] });

/** A reader with an owner of their own, whose `acme/site` has these files. */
async function follow(guide, files) {
  const [{ paddock }, github] = await Promise.all([newTeam(), startGitHub()]);
  onTestFinished(() => github.close());
  await Promise.all([github.host.create("acme/site", files), paddock.putEgressRule(github.rule())]);
  const people = new Visitors(github, "acme/site");
  return {
    paddock,
    github,
    people,
    reader: readerOf(`docs/guides/${guide}.md`, { env: await envFor(paddock, platform) }),
  };
}

test("fix issues from GitHub", async () => {
  const files = { "package.json": '{"scripts": {"test": "node --test"}}', "sum.js": PROJECT["sum.js"] };
  const { paddock, github, people, reader } = await follow("fix-issues", files);
  await paddock.putEgressRule(github.rule({ token: false }));

  const connecting = reader.begin();
  const [link, state] = await printedBy(connecting, /http:\S+state=(\w+)(?=\n)/);
  const form = await (await fetch(link)).text();
  const manifest = JSON.parse(/name="manifest" value="(.*?)"/.exec(form)[1].replaceAll("&quot;", '"'));
  await fetch(`${manifest.redirect_url}?code=made-up-code&state=${state}`, { redirect: "manual" });
  expect((await connecting.ended).stdout).toContain("Connected");

  expect(await reader.next()).toMatch(/check passe/i);
  expect(await reader.next()).toContain("0 of 10 tasks");

  github.roles.set("alice", "write");
  const { number } = people.openIssue("alice", "Sum subtracts", script(FIX));
  await deliver(
    manifest.hook_attributes.url,
    github.app.secret,
    people.comment("alice", number, "@paddock please fix this"),
  );
  await expect.poll(() => people.said(number), { timeout: 170_000 }).toEqual([expect.stringContaining("/pull/1")]);
  expect(await reader.next()).toMatch(/handled.*done.*acme\/site\/pull\/1/s);
}, 400_000);

test("update a dependency every night", async () => {
  const registry = await startNpmRegistry({ host: "registry.test" });
  onTestFinished(() => registry.close());
  const locked = await registry.publish({ name: "pad", version: "1.0.0" }, { "index.js": "exports.left = () => 1;" });
  await registry.publish({ name: "pad", version: "2.0.0" }, { "index.js": "exports.start = () => 1;" });
  const top = { name: "site", dependencies: { pad: "^1.0.0" } };
  const { paddock, github, reader } = await follow("nightly-update", {
    "package.json": JSON.stringify({ ...top, scripts: { test: "node site.js" } }),
    "package-lock.json": JSON.stringify({
      lockfileVersion: 3,
      packages: { "": top, "node_modules/pad": { version: "1.0.0", ...locked } },
    }),
    "site.js": 'require("pad").left();\n',
  });
  await paddock.putEgressRule(registry.rule);
  model.on("Update one outdated dependency", {
    run: "npm outdated; npm install pad@latest && sed -i s/left/start/ site.js",
  });

  expect(await reader.next()).toContain("0 3 * * * Europe/Paris");
  expect(await reader.next()).toContain("acme/site/pull/1");
  expect(await github.host.git("acme/site", "show", `${github.host.pullRequests[0].head}:package-lock.json`)).toContain(
    "2.0.0",
  );
  expect(await reader.next()).toContain("done");
}, 400_000);

test("work on a repository with a database", async () => {
  const { paddock, reader } = await follow("database");
  await mirrors.useFor(paddock);
  expect(blocksOf("docs/guides/database.md", "json")).toEqual([
    readFileSync("examples/with-database/paddock.json", "utf8"),
  ]);
  const alter = "alter table orders add if not exists currency text not null default 'EUR';";
  const added = `test("orders are in euros", () => assert.equal(query("insert into orders (cents) values (1) returning currency"), "EUR"));`;
  model.on("Give each order a currency", { run: `psql -c "${alter}" && cat >> orders.test.js <<'END'\n${added}\nEND` });
  model.on("<check-output>", { run: `echo "${alter}" >> schema.sql` });

  expect(await reader.next()).toMatch(/check passe/i);
  expect(await reader.next()).toContain(`+${alter}`);
  const [{ id }] = (await paddock.listTasks()).items;
  expect((await paddock.getTask({ id })).tries[0].checks).toMatchObject([{ passed: false }, { passed: true }]);
  expect(await reader.next()).toMatch(/currency +\| text/);
}, 400_000);

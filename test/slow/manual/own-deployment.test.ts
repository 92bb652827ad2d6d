import { existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { projectRoot } from "../../../scripts/local/paths.ts";
import { startGitHost } from "../../../scripts/mocks/git-host.ts";
import { startNpmRegistry } from "../../../scripts/mocks/npm-registry.ts";
import { useScriptedModel } from "../../../scripts/scripted-model/rules.ts";
import { createClient } from "../../../src/client/index.ts";
import { folderWith } from "../../e2e/cli/support.ts";
import { model, source } from "../../e2e/package/support.ts";
import { FIX, PROJECT } from "../../e2e/tasks/support.ts";
import { blocksOf, machineEnv, readerOf } from "./reader.ts";

symlinkSync(join(projectRoot, "node_modules"), join(source, "node_modules"));
const parent = folderWith();
const cwd = join(parent, "my-paddock");

/** A client for the running Paddock. The owner's sandboxes get a mock of npm's registry. */
async function connectAs(owner) {
  const { url, token } = JSON.parse(readFileSync(join(cwd, ".paddock/server.json"), "utf8"));
  const [paddock, registry] = [createClient({ url, token, owner }), await startNpmRegistry()];
  onTestFinished(() => registry.close());
  const { hosts } = (await paddock.listEgressRules()).items.find(({ name }) => name === "npm");
  await paddock.putEgressRule({ ...registry.rule, hosts });
  return { url, paddock };
}

test("the guide to Paddock inside your own Worker", async () => {
  const reader = readerOf("docs/guides/your-own-worker.md", { cwd, env: machineEnv });
  const PATH = [source, join(projectRoot, "node_modules/.bin"), process.env.PATH].join(delimiter);
  await reader.next({ cwd: parent, env: { PATH, npm_config_prefer_offline: "true", npm_config_audit: "false" } });
  await reader.next();
  await reader.serve(/Paddock is ready/);

  const [{ url, paddock }, host] = await Promise.all([connectAs("customer-acme"), startGitHost()]);
  onTestFinished(() => host.close());
  await host.create("acme/site", { ...PROJECT, "package.json": '{"scripts": {"test": "node --test"}}' });
  await Promise.all([useScriptedModel(paddock, model), paddock.putEgressRule(host.rule())]);
  model.on("Make the failing test pass", FIX);
  expect(await reader.next({ input: "key-of-their-own\n" })).toContain("100");
  expect(await reader.next({ input: `${host.token}\n` })).toContain(host.url);

  const ordered = await reader.next({ edit: (block) => block.replaceAll("http://127.0.0.1:8787", url) });
  expect(ordered).toMatch(/"status":"done","pullRequest":"[^"]*acme\/site\/pull\/1","usd":0\.\d+.*"not_found"/s);
  expect(model.calls.at(-1).key).toBe("key-of-their-own");
  expect((await fetch(`${url}/customer-api/tasks`, { method: "POST" })).status).toBe(401);

  expect(await reader.next()).toContain("github.com/acme/site");
  expect(existsSync(join(cwd, "acme.tar"))).toBe(true);
}, 900_000);

test("the guide to your own image, agent and provider", async () => {
  const page = "docs/guides/your-own-image.md";
  const reader = readerOf(page, { cwd, env: machineEnv });
  await reader.next();
  expect(blocksOf(page, "dockerfile")).toEqual([readFileSync(join(cwd, "Dockerfile"), "utf8")]);
  const config = join(cwd, "wrangler.jsonc");
  writeFileSync(config, readFileSync(config, "utf8").replace('"PADDOCK_AGENTS": {', `$&${blocksOf(page, "jsonc")}`));
  await reader.serve(/Paddock is ready/);

  const { paddock } = await connectAs("default");
  await reader.next({ edit: (block) => block.replace("http://localhost:11434", model.url) });
  const fix =
    "const sorted = numbers.toSorted((a, b) => a - b); return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;";
  model.on("Make the failing tests pass", { run: `echo 'export function median(numbers) { ${fix} }' > median.js` });
  expect(await reader.next()).toMatch(/check passed.*toSorted/s);
  expect(model.calls.at(-1).model).toBe("qwen3-coder");
  for (const { id } of (await paddock.listTasks()).items) await paddock.deleteTask({ id });
}, 900_000);

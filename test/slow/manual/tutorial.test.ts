import { copyFileSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { projectRoot } from "../../../scripts/local/paths.ts";
import { startNpmRegistry } from "../../../scripts/mocks/npm-registry.ts";
import { startSampleModel } from "../../../scripts/sample/model.ts";
import { useScriptedModel } from "../../../scripts/scripted-model/rules.ts";
import { createClient } from "../../../src/client/index.ts";
import { source as clone } from "../../e2e/package/support.ts";
import { readerOf } from "./reader.ts";

symlinkSync(join(projectRoot, "node_modules"), join(clone, "node_modules"));
const serverFile = join(clone, ".paddock/server.json");

test("the tutorial goes from a clone to a pull request, and on to a Paddock of one's own", async () => {
  const reader = readerOf("docs/tutorial.md", { cwd: clone });
  const stopPlayground = await reader.serve(/The playground is ready/);
  const said = await reader.next();
  const [pullRequest] = /http:\S+\/pull\/1/.exec(said);
  const page = async () => (await fetch(pullRequest)).text();
  expect(await page()).toMatch(/^#1 Fix the median.*not-allowed\.test.*\+.*a - b/s);
  expect(await reader.next()).toMatch(/done.*\+\+\+ b\/median\.js/s);
  expect(await reader.next()).toContain("not-allowed.test");
  expect(await reader.next()).toMatch(/placeholder/);
  expect(await reader.next()).toContain(pullRequest);
  expect(await page()).toMatch(/Refuse an empty list.*\+.*RangeError/s);
  await stopPlayground();
  expect(existsSync(serverFile)).toBe(false);

  await reader.serve(/Paddock is ready/);
  const { url, token } = JSON.parse(readFileSync(serverFile, "utf8"));
  const paddock = createClient({ url, token });
  const [model, registry] = await Promise.all([startSampleModel(), startNpmRegistry()]);
  onTestFinished(() => Promise.all([model.close(), registry.close()]));
  const { hosts } = (await paddock.listEgressRules()).items.find(({ name }) => name === "npm");
  await Promise.all([useScriptedModel(paddock, model), paddock.putEgressRule({ ...registry.rule, hosts })]);
  expect(await reader.next({ input: "my-own-key\n" })).toContain("Anthropic accepts the key");
  expect((await paddock.listEgressRules()).items.find(({ name }) => name === "anthropic").upstream).toContain(
    model.url,
  );
  expect(await reader.next()).toContain("+  const sorted = [...numbers].sort((a, b) => a - b);");
  expect(model.calls.at(-1).key).toBe("my-own-key");

  // It needs an account, so test/programs/deploy runs it against a mock. Here the local Paddock takes the deployment's place.
  expect(reader.take()).toBe("npm run deploy\n");
  copyFileSync(join(clone, ".dev.vars"), join(clone, ".deploy.vars"));
  const edit = (block) => block.replace("https://paddock.example.workers.dev", url);
  expect(await reader.next({ edit, input: "my-own-key\n" })).toContain("snapshot");
  for (const { id } of (await paddock.listTasks()).items) await paddock.deleteTask({ id });
}, 900_000);

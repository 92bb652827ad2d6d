import { readFile } from "node:fs/promises";
import { transform } from "esbuild";
import { afterAll, expect, test } from "vitest";
import { startGitHost } from "../../scripts/mocks/git-host.ts";
import { createClient } from "../../src/client/index.ts";
import { containing, ownerWithModel } from "./support/agents.ts";
import { platform } from "./support/paddock.ts";

const { paddock, model } = await ownerWithModel();
const git = await startGitHost();
afterAll(() => git.close());

test("the conversation in docs/client.md follows each turn that it starts", async () => {
  await git.create("acme/site");
  await paddock.putEgressRule(git.rule());
  model.on("Make the failing test pass", { run: "echo fix > fix.txt" }, { say: "Fixed." });
  model.on("Now add it to the changelog", { run: "echo note > CHANGELOG.md" }, { say: "Noted." });

  const [, example] = /^## Talking to an agent.*?^```ts\n(.*?)^```/ms.exec(await readFile("docs/client.md", "utf8"));
  const { code } = await transform(example, { loader: "ts" });
  const { id } = await paddock.createSandbox({ repo: { url: "acme/site" } });
  const printed = [];
  const run = new Function("sandbox", "console", `return (async () => { ${code} })()`);
  await run(createClient({ url: platform.url, token: (await paddock.createToken()).token }).sandbox(id), {
    log: (...words) => printed.push(words.join(" ")),
  });

  const diff = expect.stringMatching(/\+note.*\+fix/s);
  expect(printed).toEqual([containing("fix.txt"), "done Fixed.", containing("CHANGELOG.md"), "done Noted.", diff]);
});

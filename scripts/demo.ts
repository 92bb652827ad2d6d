import { styleText } from "node:util";
import { hasSettled, type PaddockClient, type TaskEvent } from "../src/client/index.ts";
import { plain } from "../src/protocol/plain-text.ts";
import { splitAnswer } from "../src/protocol/tasks/answer.ts";
import { readDevVars } from "./local/dev-vars.ts";
import { UNREACHABLE_SOURCES } from "./local/package-sources.ts";
import { withScratchPlatform } from "./local/scratch-platform.ts";
import { runTask } from "./local/task.ts";
import { readWranglerConfig } from "./local/wrangler-config.ts";
import { startGitHost } from "./mocks/git-host.ts";
import { useScriptedModel } from "./scripted-model/rules.ts";
import { startScriptedModel } from "./scripted-model/server.ts";

const TASK = "The median of 9, 10 and 200 comes out as 200. Fix that.";
const REPO = "acme/median";
const CHECK = "node --test";

const REPOSITORY = {
  "package.json": '{ "name": "median", "type": "module", "scripts": { "test": "node --test" } }\n',
  "median.js": `export function median(numbers) {
  const sorted = [...numbers].sort();
  return sorted[Math.floor(sorted.length / 2)];
}
`,
  "median.test.js": `import assert from "node:assert";
import test from "node:test";
import { median } from "./median.js";

test("the median of 9, 10 and 200 is 10", () => assert.equal(median([9, 10, 200]), 10));
test("the median of 1, 2, 3 and 4 is 2.5", () => assert.equal(median([1, 2, 3, 4]), 2.5));
`,
};

function heading(text: string): void {
  console.log(`\n${styleText("bold", text)}`);
}

/** The start of what came from the sandbox, indented, with nothing that a terminal would act on. */
function quote(text: string, maxLines = 8): string {
  const lines = plain(text).trimEnd().split("\n");
  return [...lines.slice(0, maxLines), ...(lines.length > maxLines ? ["…"] : [])].map((line) => `  ${line}`).join("\n");
}

function show(event: TaskEvent): void {
  if (event.type === "message" && event.role === "user") heading("Claude Code is told");
  if (event.type === "message") console.log(quote(splitAnswer(event.text).text, 4));
  if (event.type === "tool.call") console.log(styleText("cyan", quote(`${event.tool} ${event.summary}`)));
  if (event.type === "tool.result") console.log(styleText("dim", quote(event.output, 4)));
  if (event.type !== "try.checked") return;
  const { passed, tests } = event.check;
  heading("The check, in a clean copy with only the diff applied");
  console.log(`  ${passed ? "passes" : "fails"}${tests ? `: ${tests.passed} passed, ${tests.failed} failed` : ""}`);
}

/** Resolves to whether the task ended as a pull request. */
async function demonstrate(paddock: PaddockClient): Promise<boolean> {
  const host = await startGitHost();
  try {
    await host.create(REPO, REPOSITORY);
    await paddock.putEgressRule(host.rule());
    console.log(`The repository ${REPO} is on a mock git host on loopback, which takes the place of GitHub.`);
    const { id } = await paddock.createTask({
      repo: { url: REPO, install: false },
      prompt: TASK,
      agent: "claude",
      check: { command: CHECK },
      deliver: "pull_request",
    });
    for await (const event of await paddock.taskEvents({ id })) {
      show(event);
      if (event.type === "task.status" && (hasSettled(event) || event.status === "waiting")) break;
    }

    heading("The diff");
    console.log(quote(await (await paddock.taskDiff({ id })).text(), 100));
    const { status, reason = "" } = await paddock.getTask({ id });
    const [pull] = host.pullRequests;
    heading(pull ? `The pull request, ${pull.html_url}` : `There is no pull request. The task is ${status}`);
    console.log(quote(pull ? `${pull.title}\n\n${pull.body}` : reason, 100));
    return pull !== undefined;
  } finally {
    await host.close();
  }
}

/** Its first try mends only what the prompt names, and so fails the other test. */
async function useForgetfulModel(paddock: PaddockClient): Promise<void> {
  const model = await startScriptedModel();
  model.on(
    TASK,
    { run: "cat median.js" },
    { run: "sed -i 's/sort()/sort((a, b) => a - b)/' median.js" },
    { run: "curl -sS https://not-allowed.test/" },
    { say: "sort() compared the numbers as text. It now compares them as numbers." },
  );
  const middle = "(sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2";
  model.on(
    "<check-output>",
    { run: `sed -i 's|return .*|return ${middle};|' median.js` },
    {
      say: `An even count has two middle numbers, so the median is now their mean.

<change-description>
Fix the median of unsorted numbers and of an even count

Numbers were sorted as text, and the upper of two middle numbers was returned.
</change-description>`,
    },
  );
  await useScriptedModel(paddock, model);
}

await runTask(async (interrupted) => {
  const secrets = await readDevVars();
  const config = await readWranglerConfig();
  // The repository needs no packages, so its sandboxes are given no real registry.
  Object.assign(config.vars, UNREACHABLE_SOURCES, { PADDOCK_NPM_REGISTRY: "https://registry.test/" });
  return withScratchPlatform({ interrupted, secrets, config }, async ({ admin }) => {
    if (secrets.ANTHROPIC_API_KEY || secrets.CLAUDE_CODE_OAUTH_TOKEN) {
      console.log("Using the real model, with the key in .dev.vars. The key stays outside the container.");
    } else {
      console.log(
        "There is no ANTHROPIC_API_KEY in .dev.vars, so the real Claude Code talks to a scripted model on loopback.",
      );
      await useForgetfulModel(admin);
    }
    return (await demonstrate(admin)) ? 0 : 1;
  });
});

import { styleText } from "node:util";
import { hasSettled, type PaddockClient, type TaskEvent } from "../src/client/index.ts";
import { plain } from "../src/protocol/plain-text.ts";
import { splitAnswer } from "../src/protocol/tasks/answer.ts";
import { readDevVars } from "./local/dev-vars.ts";
import { runScript } from "./local/run-script.ts";
import type { GitHost } from "./mocks/git-host.ts";
import { REPO } from "./sample/git-host.ts";
import { startSampleModel, TASK } from "./sample/model.ts";
import { withSample } from "./sample/platform.ts";
import { useScriptedModel } from "./scripted-model/rules.ts";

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
async function demonstrate(paddock: PaddockClient, host: GitHost): Promise<boolean> {
  console.log(`The repository ${REPO} is on a mock git host on loopback, which takes the place of GitHub.`);
  const { id } = await paddock.createTask({
    repo: { url: REPO, install: false },
    prompt: TASK,
    agent: "claude",
    check: { command: "node --test" },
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
}

await runScript(async (interrupted) => {
  const secrets = await readDevVars();
  return withSample({ interrupted, secrets }, async ({ admin, gitHost }) => {
    if (secrets.ANTHROPIC_API_KEY || secrets.CLAUDE_CODE_OAUTH_TOKEN) {
      console.log("Using the real model, with the key in .dev.vars. The key stays outside the container.");
    } else {
      console.log(
        "There is no ANTHROPIC_API_KEY in .dev.vars, so the real Claude Code talks to a scripted model on loopback.",
      );
      await useScriptedModel(admin, await startSampleModel());
    }
    return (await demonstrate(admin, gitHost)) ? 0 : 1;
  });
});

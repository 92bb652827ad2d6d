import type { Command } from "commander";
import type { Task } from "../../client/index.ts";
import { AGENTS } from "../../protocol/agents.ts";
import { messageOf } from "../../protocol/errors.ts";
import { limits } from "../../protocol/limits/index.ts";
import type { Cli } from "../cli.ts";
import { checkDelivery, withDeliveryOptions } from "../delivery/options.ts";
import { misuse } from "../input/misuse.ts";
import { promptOf, withPromptArgument } from "../input/prompt-argument.ts";
import { withSettingOptions } from "../input/settings.ts";
import { asCount } from "../input/values.ts";
import { forgetLocalState } from "../local-state.ts";
import { quoted } from "../output/format.ts";
import { oneLine } from "../output/plain.ts";
import { screen } from "../output/screen.ts";
import { err } from "../output/style.ts";
import { stopOnCtrlC, withAgentOptions } from "../run/agent.ts";
import { type SourceOptions, sourceOf, withSourceOptions } from "../run/source.ts";
import { nameOf, tryName } from "../subject.ts";
import { watchToTheEnd } from "../tasks/conclude.ts";
import { detach } from "../tasks/detach.ts";
import { handOver, isFromFolder, type TaskOptions } from "../tasks/hand-over.ts";

interface RunOptions extends TaskOptions, SourceOptions {
  readonly rm?: boolean;
}

const EXAMPLES = `
Examples:
  paddock run . "Make the failing test pass" --apply
  paddock run acme/site "Upgrade to Vite 8" --check "npm test" --pr --detach
  paddock run . "Speed up the parser" --tries 3 --check "npm test" --apply
  paddock run . "Add a dark theme" --yes > theme.patch`;

export function addRun(program: Command, cli: Cli): void {
  const run = program
    .command("run")
    .summary("run a task on a folder or a repository, and show the diff")
    .description("Hand a task to the server, and watch it. The work is shown on stderr, and the diff goes to stdout.")
    .argument("<source>", "a folder, owner/repo on GitHub, or a git URL");
  withPromptArgument(run, "what to do")
    .option("--tries <count>", "let this many agents try it side by side, and take the best", asCount)
    .option("--name <name>", "name the task and its sandbox")
    .option("--rm", "delete the task afterwards, unless something failed")
    .option(
      "--agent <agent>",
      `${Object.keys(AGENTS).join(", ")} or the deployment's own; by default, the first that has a key`,
    );
  withSettingOptions(withSourceOptions(withDeliveryOptions(withAgentOptions(run))))
    .addHelpText("after", EXAMPLES)
    .action((source: string, task: string, options: RunOptions) => runTask(cli, source, task, options));
}

async function runTask(cli: Cli, sourceText: string, task: string, options: RunOptions): Promise<void> {
  const prompt = await promptOf(task, options);
  checkTries(options);
  const source = await sourceOf(sourceText, options);
  const target = { folder: source.folder, pushFrom: source.folder };
  await checkDelivery(target, options);
  const signal = stopOnCtrlC();
  const begun = await handOver(cli.paddock, source, prompt, options, signal);
  if (options.detach && !signal.aborted) return detach(cli, begun);

  screen.say(err.dim(`Task ${oneLine(nameOf(begun))}`));
  const ended = await watchToTheEnd(cli, begun, { after: undefined, signal, answers: true, target }, options);
  if (ended && options.rm && !process.exitCode) await remove(cli, ended);
  else if (ended) suggest(ended);
}

function checkTries(options: RunOptions): void {
  const { tries = 1, check, plan } = options;
  if (tries > limits.tries) throw misuse(`--tries takes at most ${limits.tries}.`);
  if (tries > 1 && !check && (options.apply || options.push || (options.rm && !plan))) {
    throw misuse("Give --check, so that there is a way to choose which of the tries to keep.");
  }
}

/** The result has been printed by now, so a failure must not print a second one. */
async function remove(cli: Cli, task: Task): Promise<void> {
  try {
    await cli.paddock.deleteTask({ id: task.id });
    await forgetLocalState(task.id);
  } catch (error) {
    screen.warn(`${oneLine(nameOf(task))} could not be deleted: ${messageOf(error)}`);
    process.exitCode = 1;
  }
}

function suggest(task: Task): void {
  const { mode, tries, check, best = 0 } = task;
  const delivering = mode === "plan" ? [] : ["diff", isFromFolder(task) ? "apply" : "push"];
  const verbs = [...delivering, "continue", ...(tries.length === 1 && mode === "build" ? ["shell"] : []), "rm"];
  screen.say(err.dim(`The work is kept: paddock ${verbs.join("|")} ${quoted(nameOf(task))}`));
  if (tries.length === 1) return;
  const choice = check ? "The best try" : "With no --check to choose by, the smallest try";
  screen.say(
    err.dim(`${choice} is ${oneLine(tryName(task, best))}. diff, apply and push also take another try's name.`),
  );
}

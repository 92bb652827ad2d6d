import { type Command, Option } from "commander";
import { agentName } from "../../protocol/agents.ts";
import { messageOf } from "../../protocol/errors.ts";
import type { Cli } from "../cli.ts";
import { checkDelivery, type DeliveryOptions, withDeliveryOptions } from "../delivery/options.ts";
import { misuse } from "../input/misuse.ts";
import { withSettingOptions } from "../input/settings.ts";
import { withTaskArgument } from "../input/task-argument.ts";
import { asCount } from "../input/values.ts";
import { forgetSandbox } from "../local-state.ts";
import { quoted } from "../output/format.ts";
import { screen } from "../output/screen.ts";
import { err } from "../output/style.ts";
import { withAgentOptions } from "../run/agent.ts";
import { finish } from "../run/finish.ts";
import { type PrepareOptions, prepareSandboxes, type SandboxSession } from "../run/prepare.ts";
import { type Source, type SourceOptions, sourceOf, withSourceOptions } from "../run/source.ts";
import { cancellation, perform, promptOf } from "../run/task.ts";

interface RunOptions extends PrepareOptions, SourceOptions, DeliveryOptions {
  readonly rm?: boolean;
}

const MOST_TRIES = 10;

const EXAMPLES = `
Examples:
  paddock run . "Make the failing test pass" --apply
  paddock run acme/site "Upgrade to Vite 8" --push --check "npm test"
  paddock run . "Speed up the parser" --tries 3 --check "npm test" --apply
  paddock run . "Add a dark theme" --yes > theme.patch`;

export function addRun(program: Command, cli: Cli): void {
  const run = program
    .command("run")
    .summary("run a task on a folder or a repository, and show the diff")
    .description("Give an agent a task in a new sandbox. Its work is shown on stderr, and the diff goes to stdout.")
    .argument("<source>", "a folder, owner/repo on GitHub, or a git URL");
  withTaskArgument(run, "what to do")
    .option("--tries <count>", "run the task in this many forks, and compare them", asCount)
    .option("--name <name>", "name the sandbox")
    .option("--rm", "delete the sandbox afterwards, unless something failed or was left out")
    .addOption(new Option("--agent <agent>", "by default, the first that has a key").choices(agentName.options));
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
  const signal = cancellation();
  const sessions = await prepareSandboxes(cli.paddock, source, options, signal);

  const commits = options.push && source.folder === undefined;
  const outcome = await perform(cli, sessions, { ...options, prompt, commits, signal });
  const { pushed } = await finish(cli, outcome, target, options);
  if (options.rm && !process.exitCode && !pushed?.uncommitted) await Promise.all(sessions.map(remove));
  else suggest(outcome.best?.name ?? (sessions.length === 1 ? sessions[0]?.name : undefined), source, options);
}

function checkTries(options: RunOptions): void {
  const { tries = 1, check, plan } = options;
  if (tries > MOST_TRIES) throw misuse(`--tries takes at most ${MOST_TRIES}.`);
  if (tries > 1 && !check && (options.apply || options.push || (options.rm && !plan))) {
    throw misuse("Give --check, so that there is a way to choose which of the tries to keep.");
  }
}

/** The result has been printed by now, so a failure must not print a second one. */
async function remove({ id, name, sandbox }: SandboxSession): Promise<void> {
  try {
    await sandbox.delete();
    await forgetSandbox(id);
  } catch (error) {
    screen.warn(`${name} could not be deleted: ${messageOf(error)}`);
    process.exitCode = 1;
  }
}

function suggest(name: string | undefined, { folder }: Source, { plan }: RunOptions): void {
  const verbs = plan
    ? ["continue", "rm"]
    : ["diff", folder === undefined ? "push" : "apply", "continue", "shell", "rm"];
  screen.say(
    err.dim(`The work is kept: paddock ${verbs.join("|")} ${name === undefined ? "<sandbox>" : quoted(name)}`),
  );
}

import { type Command, Option } from "commander";
import { agentName } from "../../protocol/agents.ts";
import type { Pushed } from "../../protocol/api/git.ts";
import type { Cli } from "../cli.ts";
import { requirePushable } from "../folder/deliver.ts";
import { misuse } from "../input/misuse.ts";
import { withSettingOptions } from "../input/settings.ts";
import { asCount } from "../input/values.ts";
import { quoted } from "../output/format.ts";
import { screen } from "../output/screen.ts";
import { err } from "../output/style.ts";
import { withAgentOptions } from "../run/agent.ts";
import type { Attempt } from "../run/attempt.ts";
import { apply, commitMessageOf, push } from "../run/delivery.ts";
import { type PrepareOptions, prepareSandboxes } from "../run/prepare.ts";
import { type Source, type SourceOptions, sourceOf, withSourceOptions } from "../run/source.ts";
import { cancellation, perform, promptOf } from "../run/task.ts";

interface RunOptions extends PrepareOptions, SourceOptions {
  readonly apply?: boolean;
  readonly push?: boolean;
  readonly branch?: string;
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
    .argument("<source>", "a folder, owner/repo on GitHub, or a git URL")
    .argument("<task>", "what to do, or - to read it from stdin")
    .addOption(new Option("--apply", "patch the folder, unless that would overwrite your changes").conflicts("plan"))
    .addOption(new Option("--push", "push the changes to a new branch").conflicts("plan"))
    .addOption(new Option("--branch <name>", "the branch to push, instead of paddock/<id>").implies({ push: true }))
    .option("--tries <count>", "run the task in this many forks, and compare them", asCount)
    .option("--name <name>", "name the sandbox")
    .option("--rm", "delete the sandbox afterwards, unless something failed or was left out")
    .addOption(new Option("--agent <agent>", "by default, the first that has a key").choices(agentName.options));
  withSettingOptions(withSourceOptions(withAgentOptions(run)))
    .addHelpText("after", EXAMPLES)
    .action((source: string, task: string, options: RunOptions) => runTask(cli, source, task, options));
}

async function runTask(cli: Cli, sourceText: string, task: string, options: RunOptions): Promise<void> {
  const prompt = await promptOf(task, options);
  const source = await sourceOf(sourceText, options);
  await checkOptions(source, options);
  const signal = cancellation();
  const sessions = await prepareSandboxes(cli.paddock, source, options, signal);

  const message = commitMessageOf(prompt);
  const commitAs = options.push && source.folder === undefined ? message : undefined;
  const { best, json } = await perform(cli, sessions, { ...options, prompt, commitAs, signal });
  let isKept = true;
  try {
    const delivered = await deliver(best, source, message, options);
    if (options.rm && !process.exitCode && !delivered.pushed?.uncommitted) {
      await Promise.all(sessions.map(({ sandbox }) => sandbox.delete()));
      isKept = false;
    }
    await cli.result({ ...json, ...delivered });
  } finally {
    if (isKept) suggest(best?.name ?? (sessions.length === 1 ? sessions[0]?.name : undefined), source, options);
  }
}

/** Refuses now what could only fail after the agent has been paid for. */
async function checkOptions({ folder }: Source, options: RunOptions): Promise<void> {
  const { tries = 1, check, plan } = options;
  if (tries > MOST_TRIES) throw misuse(`--tries takes at most ${MOST_TRIES}.`);
  if (options.apply && folder === undefined)
    throw misuse("--apply needs a local folder. For a repository, use --push.");
  if (tries > 1 && !check && (options.apply || options.push || (options.rm && !plan))) {
    throw misuse("Give --check, so that there is a way to choose which of the tries to keep.");
  }
  if (options.push && folder !== undefined) await requirePushable(folder);
}

async function deliver(
  best: Attempt | undefined,
  { folder }: Source,
  message: string,
  options: RunOptions,
): Promise<{ applied?: boolean; pushed?: Pushed | undefined }> {
  if (!options.apply && !options.push) return {};
  if (!best || best.patch.isEmpty) {
    screen.warn(`Nothing was ${options.apply ? "applied" : "pushed"}.`);
    return { applied: false };
  }
  const pushed = options.push ? await push({ ...best, folder, branch: options.branch, message }) : undefined;
  if (options.apply && folder !== undefined) await apply(folder, best.patch);
  return { applied: options.apply === true, pushed };
}

function suggest(name: string | undefined, { folder }: Source, { plan }: RunOptions): void {
  const verbs = plan
    ? ["continue", "rm"]
    : ["diff", folder === undefined ? "push" : "apply", "continue", "shell", "rm"];
  screen.say(
    err.dim(`The work is kept: paddock ${verbs.join("|")} ${name === undefined ? "<sandbox>" : quoted(name)}`),
  );
}

import { type Command, Option } from "commander";
import { AGENTS } from "../../protocol/agents.ts";
import { type Automation, type AutomationRun, automationRoutes } from "../../protocol/api/automations.ts";
import { describeUsd } from "../../protocol/cost.ts";
import { count } from "../../protocol/quantities.ts";
import { deliveryKind } from "../../protocol/tasks/creation.ts";
import { validate } from "../../protocol/validate.ts";
import type { Cli } from "../cli.ts";
import { misuse } from "../input/misuse.ts";
import { promptOf } from "../input/prompt-argument.ts";
import { type SettingOptions, settingsOf, withSettingOptions } from "../input/settings.ts";
import { asCount, asDollars, asDuration, asWholeNumber } from "../input/values.ts";
import { relativeTime } from "../output/format.ts";
import { safeJson } from "../output/plain.ts";
import { screen } from "../output/screen.ts";
import { type Columns, table } from "../output/table.ts";
import { detach } from "../tasks/detach.ts";

type Texts = "cron" | "timeZone" | "repo" | "ref" | "mention" | "onLabel" | "agent" | "model" | "check" | "deliver";
type Numbers = "tries" | "timeout" | "tasksPerDay" | "tokensPerDay" | "usdPerDay" | "ciFixes";
type SetOptions = SettingOptions & Partial<Record<Texts, string> & Record<Numbers, number>>;

const COLUMNS: Columns<Automation> = {
  NAME: ({ name }) => name,
  ON: ({ on: { github, cron, timeZone = "UTC" } }) =>
    github ? [github.repo, github.mention, github.label].filter(Boolean).join(" ") : `${cron} ${timeZone}`,
  LAST: ({ lastRun }) => lastRun && `${relativeTime(lastRun.at)}, ${lastRun.taskStatus ?? lastRun.status}`,
  NEXT: ({ nextRunAt }) => relativeTime(nextRunAt),
  TODAY: ({ today, caps }) =>
    `${today.tasks} of ${caps.tasksPerDay} tasks, ${count(today.tokens)} tokens, ${describeUsd(today)}`,
};

const RUN_COLUMNS: Columns<AutomationRun> = {
  WHEN: ({ at }) => relativeTime(at),
  CAUSE: ({ cause }) => cause,
  STATUS: ({ status, taskStatus }) => taskStatus ?? status,
  RESULT: ({ task, reason }) => task ?? reason,
};

const EXAMPLES = `
It replaces all of an automation of that name.

Examples:
  paddock automations set site --repo acme/site --on-label agent --check "npm test"
  paddock automations set upgrades "Upgrade one dependency" --repo acme/site \\
    --cron "0 6 * * 1" --time-zone Europe/Paris --deliver pull_request`;

export function addAutomations(program: Command, cli: Cli): void {
  const automations = program.command("automations").description("start tasks on a schedule, or from GitHub");

  automations
    .command("ls", { isDefault: true })
    .alias("list")
    .description("list automations, with the last run of each and the next")
    .action(async () => {
      const { items } = await cli.paddock.listAutomations();
      await cli.result({ items }, table(items, COLUMNS, "No automations. `paddock automations set` makes one."));
    });

  const set = automations
    .command("set")
    .description("create or replace an automation: a schedule with --cron, and else one for GitHub")
    .argument("<name>")
    .argument("[prompt]", "what to do, or - to read it from stdin; for GitHub, standing instructions")
    .option("--repo <repo>", "owner/repo on GitHub; a schedule also takes a git URL")
    .option("--ref <branch>", "start from this branch, instead of the default one")
    .addOption(new Option("--cron <line>", "such as '0 6 * * 1-5'").conflicts(["mention", "onLabel"]))
    .option("--time-zone <zone>", "of the cron line, instead of UTC")
    .option("--mention <word>", "what people write to ask for work, instead of @paddock")
    .option("--on-label <label>", "a label that starts a task when it is put on an issue")
    .optionsGroup("Each task:")
    .option(
      "--agent <agent>",
      `${Object.keys(AGENTS).join(", ")} or the deployment's own; by default, the first that has a key`,
    )
    .option("--model <model>", "instead of the agent's default")
    .option("--tries <count>", "let this many agents try it side by side, and take the best", asCount)
    .option("--check <command>", "it fails unless this passes")
    .addOption(new Option("--deliver <how>", "pull_request for GitHub, and else diff").choices(deliveryKind.options))
    .option("--timeout <time>", "stop it after this long, such as 20m", asDuration)
    .optionsGroup("Caps:")
    .option("--tasks-per-day <count>", "the most tasks that it starts in 24 hours", asWholeNumber)
    .option("--tokens-per-day <tokens>", "the most tokens that they spend in 24 hours, such as 100m", asCount)
    .option("--usd-per-day <usd>", "the most dollars that they spend in 24 hours", asDollars)
    .option("--ci-fixes <count>", "how often red CI goes back to one task", asWholeNumber);
  withSettingOptions(set)
    .addHelpText("after", EXAMPLES)
    .action(async (name: string, task: string | undefined, options: SetOptions) => {
      const input = validate(automationRoutes.putAutomation.input, { name, ...(await fieldsOf(task, options)) });
      const automation = await cli.paddock.putAutomation(input);
      await cli.result(automation, table([automation], COLUMNS, ""));
      if (input.on.github && !(await cli.paddock.getGitHub()).connected) {
        screen.warn("GitHub is not connected yet: paddock github connect");
      }
    });

  automations
    .command("show")
    .description("print all of an automation's settings")
    .argument("<name>")
    .action(async (name: string) => {
      const automation = await cli.paddock.getAutomation({ name });
      await cli.result(automation, safeJson(automation));
    });

  automations
    .command("run")
    .description("run an automation now, and print its task's id")
    .argument("<name>")
    .argument("[prompt]", "more to say, after the automation's own prompt")
    .action(async (name: string, prompt?: string) => detach(cli, await cli.paddock.runAutomation({ name, prompt })));

  automations
    .command("runs")
    .description("list an automation's runs")
    .argument("<name>")
    .option("-n, --last <count>", "how many to show", asCount, 20)
    .action(async (name: string, { last }: { last: number }) => {
      const { items, cursor } = await cli.paddock.listAutomationRuns({ name, limit: last });
      await cli.result({ items }, table(items, RUN_COLUMNS, "No runs."));
      if (cursor) screen.warn(`There are more than these ${last}. --last shows them.`);
    });

  automations
    .command("rm")
    .description("delete an automation. Its tasks stay")
    .argument("<name>")
    .action(async (name: string) => {
      await cli.paddock.deleteAutomation({ name });
      screen.say(`Deleted ${name}.`);
      await cli.result({ deleted: [name] });
    });
}

async function fieldsOf(text: string | undefined, options: SetOptions): Promise<object> {
  const { cron, timeZone, repo, ref, mention, onLabel: label, agent, model, tries, check, deliver } = options;
  const { timeout: timeoutMs, tasksPerDay, tokensPerDay, usdPerDay, ciFixes } = options;
  if (cron === undefined && !repo) throw misuse("Give --cron for a schedule, or --repo for mentions on GitHub.");
  return {
    on: { cron, timeZone, github: cron === undefined ? { repo, mention, label } : undefined },
    caps: { tasksPerDay, tokensPerDay, usdPerDay, ciFixes },
    task: {
      ...(await settingsOf(options)),
      ...{ agent, model, tries, deliver, timeoutMs },
      prompt: text && (await promptOf(text, {})),
      repo: ref || (cron && repo) ? { url: cron && repo, ref } : undefined,
      check: check && { command: check },
    },
  };
}

import { Command } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { Cli } from "./cli.ts";
import { addActivity } from "./commands/activity.ts";
import { addArtifacts } from "./commands/artifacts.ts";
import { addAuth } from "./commands/auth.ts";
import { addAutomations } from "./commands/automations.ts";
import { addApply, addDiff, addPush } from "./commands/changes.ts";
import { addCheckpoints } from "./commands/checkpoints.ts";
import { addContinue } from "./commands/continue.ts";
import { addCp } from "./commands/cp.ts";
import { addDoctor } from "./commands/doctor.ts";
import { addAllow, addAudit, addBudget } from "./commands/egress.ts";
import { addEnv } from "./commands/env.ts";
import { addExec } from "./commands/exec.ts";
import { addGitHub } from "./commands/github.ts";
import { addInit } from "./commands/init.ts";
import { addLocation } from "./commands/location.ts";
import { addLogs } from "./commands/logs.ts";
import { addOwners, addPeople } from "./commands/people.ts";
import { addPolicy } from "./commands/policy.ts";
import { addPreview } from "./commands/preview.ts";
import { addRemove } from "./commands/remove.ts";
import { addRules } from "./commands/rules.ts";
import { addRun } from "./commands/run.ts";
import { addSandboxes } from "./commands/sandboxes.ts";
import { addShell } from "./commands/shell.ts";
import { addSigningKey } from "./commands/signing-key.ts";
import { addTasks } from "./commands/tasks.ts";
import { addTokens } from "./commands/tokens.ts";
import { addCancel, addTurns } from "./commands/turns.ts";
import { addWebhooks } from "./commands/webhooks.ts";

const GROUPS = {
  "Give an agent a task:": [
    addRun,
    addTasks,
    addContinue,
    addTurns,
    addCancel,
    addDiff,
    addArtifacts,
    addApply,
    addPush,
  ],
  "Work that starts by itself:": [addAutomations, addGitHub],
  "Sandboxes:": [addSandboxes, addRemove, addCheckpoints],
  "Environments:": [addInit, addEnv],
  "Work in a sandbox:": [addExec, addShell, addCp, addLogs, addPreview],
  "Access:": [addAudit, addAllow, addBudget, addRules, addPolicy, addActivity, addWebhooks, addSigningKey],
  "Your team:": [addAuth, addPeople, addTokens],
  "The service:": [addOwners, addLocation, addDoctor],
};

const program = new Command("paddock")
  .description("Sandboxes for coding agents: hand over a repository and a task, and get back a diff.")
  .version(manifest.version)
  .option("--json", "print the result as JSON")
  .option("--url <url>", "the service, instead of PADDOCK_URL")
  .option("--owner <owner>", "the owner to sign in to, or to act as")
  .configureHelp({ showGlobalOptions: true, subcommandTerm: (each) => `${each.name()} ${operandsOf(each)}` })
  .showHelpAfterError("(add --help to see how it is used)")
  .addHelpText(
    "after",
    `
Start with:
  paddock run . "Make the failing test pass" --apply

Sign in with \`paddock auth --url <url>\`, or set PADDOCK_URL and PADDOCK_TOKEN. In
Paddock's checkout, the service that \`npm start\` runs is found without either.`,
  );

function operandsOf(command: Command): string {
  return command.usage().replace("[options]", "").trim();
}

const cli = new Cli(program);
for (const [heading, adders] of Object.entries(GROUPS)) {
  program.commandsGroup(heading);
  for (const add of adders) add(program, cli);
}
program.helpCommand(true);

await cli.run();

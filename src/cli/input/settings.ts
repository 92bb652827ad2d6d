import { type Command, Option } from "commander";
import type { PaddockClient } from "../../client/index.ts";
import { sandboxCollectionRoutes } from "../../protocol/api/sandboxes.ts";
import type { Budget } from "../../protocol/cost.ts";
import { validate } from "../../protocol/validate.ts";
import { readEnvFile } from "./env-file.ts";
import { misuse } from "./misuse.ts";
import { asBudget, asDuration, asList, asPairs, asWords, budgetOf } from "./values.ts";

export type Creation = NonNullable<Parameters<PaddockClient["createSandbox"]>[0]>;

export interface EnvOptions {
  readonly env?: string[];
  readonly envFile?: string[];
}

export interface SettingOptions extends EnvOptions {
  readonly allow?: string[];
  readonly rules?: string[];
  readonly addRules?: string[];
  readonly budget?: Budget | "none";
  readonly agentPush?: boolean;
  readonly allowCiChanges?: boolean;
  readonly image?: string;
  readonly instance?: string;
  readonly label?: Record<string, string>;
  readonly idleTimeout?: number;
  readonly lifetime?: number;
}

export function withEnvOptions(command: Command): Command {
  return command
    .option("-e, --env <NAME=value>", "set a variable; a bare NAME passes on this shell's", asList)
    .option("--env-file <file>", "set the variables in a file. The agent can read them", asList);
}

export function withSettingOptions(command: Command): Command {
  return withEnvOptions(command.optionsGroup("The sandbox:"))
    .option("--allow <hosts>", "hosts that it may also reach, with no credential", asWords)
    .option(
      "--rules <names>",
      "the egress rules that it carries, instead of the usual ones unless the policy has default rules",
      asWords,
    )
    .addOption(
      new Option("--add-rules <names>", "egress rules that it carries as well as the usual ones")
        .argParser(asWords)
        .conflicts("rules"),
    )
    .option("--budget <amount>", "the most that it may spend: 5usd, 500k (tokens), or none; by default 50m", asBudget)
    .option("--agent-push", "let the agent itself run git push, to this sandbox's own branches")
    .option("--image <name>", "one of the deployment's images")
    .option("--instance <type>", "its size, from lite to standard-4")
    .option("--label <key=value>", "label it", asPairs)
    .option("--idle-timeout <time>", "sleep after this long with nothing to do, such as 5m", asDuration)
    .option("--lifetime <time>", "delete it after this long, such as 7d", asDuration);
}

export async function envOf({ env = [], envFile = [] }: EnvOptions): Promise<Record<string, string> | undefined> {
  if (env.length + envFile.length === 0) return undefined;
  const files = await Promise.all(envFile.map(readEnvFile));
  const given = env.map((text): [string, string] => {
    const [name = "", ...rest] = text.split("=");
    const value = rest.length > 0 ? rest.join("=") : process.env[name];
    if (value === undefined) throw misuse(`--env ${name}: this shell has no such variable. Write ${name}=value.`);
    return [name, value];
  });
  return Object.fromEntries([...files.flatMap((file) => Object.entries(file)), ...given]);
}

/** Only what was given, so that a fork keeps the rest of its parent's settings. */
export async function settingsOf(options: SettingOptions): Promise<Creation> {
  const {
    allow,
    addRules,
    rules = addRules,
    budget,
    agentPush,
    image,
    instance,
    label,
    idleTimeout,
    lifetime,
  } = options;
  return validate(sandboxCollectionRoutes.createSandbox.input, {
    env: await envOf(options),
    egress: (allow || rules) && { allow, rules, keepDefaults: addRules && true },
    budget: budget && budgetOf(budget),
    agentPush,
    // Without --agent-push, the consent is for one push and is no setting.
    allowCiChanges: agentPush && options.allowCiChanges,
    image,
    instance,
    labels: label,
    idleTimeoutMs: idleTimeout,
    lifetimeMs: lifetime,
  });
}

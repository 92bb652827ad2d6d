import { statSync } from "node:fs";
import { resolve } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import { gitMessage } from "../../protocol/git-fields.ts";
import { misuse } from "../input/misuse.ts";
import { type PushOptions, requirePushable } from "./push-folder.ts";

export interface DeliveryOptions extends PushOptions {
  readonly apply?: boolean;
  readonly push?: boolean;
}

/** Where a sandbox's work can go. */
export interface Target {
  /** The user's folder, to apply to. */
  readonly folder: string | undefined;
  /** The same folder if its git pushes, and none if the sandbox was cloned and pushes by itself. */
  readonly pushFrom: string | undefined;
}

export function withPushOptions(command: Command): Command {
  return command
    .addOption(
      new Option("--branch <name>", "the branch to push, instead of paddock/<id>")
        .argParser((name) => name.replace(/^refs\/heads\//, ""))
        .implies({ push: true }),
    )
    .option("-m, --message <text>", "the commit's message, instead of one that names the changed files", asMessage)
    .option("--allow-ci-changes", "push even if CI definitions have changed, which run with the repository's secrets")
    .option("--include-unpushed", "from a folder, also publish your own commits that origin lacks")
    .option("--skip-hooks", "commit and push without the repository's git hooks");
}

/** For the commands that give an agent a task. */
export function withDeliveryOptions(command: Command): Command {
  return withPushOptions(
    command
      .optionsGroup("The result:")
      .addOption(new Option("--apply", "merge the changes into the folder's files").conflicts("plan"))
      .addOption(new Option("--push", "commit the changes, and push them to a branch").conflicts("plan")),
  );
}

/** Refuses now what would otherwise fail only after the agent has been paid for. */
export async function checkDelivery({ folder, pushFrom }: Target, options: DeliveryOptions): Promise<void> {
  if (options.apply && folder === undefined)
    throw misuse("--apply needs a local folder. For a repository, use --push.");
  if (!options.push && (options.message || options.includeUnpushed || options.skipHooks)) {
    throw misuse("--message, --include-unpushed and --skip-hooks need --push.");
  }
  if (options.push && pushFrom !== undefined) await requirePushable(pushFrom, options);
}

export function existingFolder(path: string): string {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) throw misuse(`${path} is not a folder.`);
  return resolve(path);
}

function asMessage(text: string): string {
  const { data, error } = gitMessage.trim().min(1, "may not be empty").safeParse(text);
  if (error) throw new InvalidArgumentError(`A message ${error.issues[0]?.message}.`);
  return data;
}

import { statSync } from "node:fs";
import { resolve } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import { gitMessage } from "../../protocol/git-fields.ts";
import type { DeliveryKind, DeliverySettings } from "../../protocol/tasks/creation.ts";
import { misuse } from "../input/misuse.ts";
import { asList, asWords } from "../input/values.ts";
import { sourceFolderOf } from "../local-state.ts";
import { type PushOptions, requirePushable } from "./push-folder.ts";

export interface DeliveryOptions extends PushOptions {
  readonly apply?: boolean;
  readonly push?: boolean;
  readonly pr?: boolean;
  readonly draft?: boolean;
  readonly reviewer?: string[];
  readonly prLabel?: string[];
  readonly detach?: boolean;
}

export interface ContinuationOptions extends DeliveryOptions {
  readonly folder?: string;
}

/** Where an agent's work can go. */
export interface Target {
  /** The user's folder, to apply to. */
  readonly folder: string | undefined;
  /** The same folder if its git pushes, and none if the service cloned the repository, and so pushes. */
  readonly pushFrom: string | undefined;
}

export function withPushOptions(command: Command): Command {
  return command
    .addOption(
      new Option("--branch <name>", "the branch to push, instead of paddock/<id>")
        .argParser((name) => name.replace(/^refs\/heads\//, ""))
        .implies({ push: true }),
    )
    .addOption(forPullRequest("--pr", "push, and open a pull request"))
    .addOption(forPullRequest("--draft", "open the pull request as a draft"))
    .addOption(forPullRequest("--reviewer <logins>", "ask these people, or org/team, to review it").argParser(asWords))
    .addOption(forPullRequest("--pr-label <label>", "give it this label; may be repeated").argParser(asList))
    .option("-m, --message <text>", "the commit's message, instead of one that describes the work", asMessage)
    .option("--allow-ci-changes", "push even if CI definitions have changed, which run with the repository's secrets")
    .option("--include-unpushed", "from a folder, also publish your own commits that origin lacks")
    .option("--skip-hooks", "commit and push without the repository's git hooks");
}

function forPullRequest(flags: string, description: string): Option {
  return new Option(flags, description).implies({ push: true, pr: true }).conflicts("plan");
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

export function withFolderOption(command: Command): Command {
  return command.option("--folder <path>", "the folder that gets the changes, instead of the one that was uploaded");
}

/** Refuses now what would otherwise fail only after the agent has been paid for. */
export async function checkDelivery({ folder, pushFrom }: Target, options: DeliveryOptions): Promise<void> {
  if (options.apply && folder === undefined)
    throw misuse("--apply needs a local folder. For a repository, use --push.");
  if (!options.push && (options.message || options.includeUnpushed || options.skipHooks)) {
    throw misuse("--message, --include-unpushed and --skip-hooks need --push.");
  }
  if (!options.push || pushFrom === undefined) return;
  if (options.detach) throw misuse("A folder is pushed from this computer. After --detach, use paddock push.");
  refusePullRequest(options);
  await requirePushable(pushFrom, options);
}

/** Where the work of an earlier task or sandbox goes. It is checked as by `checkDelivery`. */
export async function targetFor(id: string, isCloned: boolean, options: ContinuationOptions): Promise<Target> {
  const needsFolder = options.apply || (options.push && !isCloned);
  const folder = needsFolder ? existingFolder(options.folder ?? (await sourceFolderOf(id)) ?? ".") : undefined;
  const target = { folder, pushFrom: isCloned ? undefined : folder };
  await checkDelivery(target, options);
  return target;
}

/** Paddock has no token for a folder's remote. */
export function refusePullRequest({ pr }: DeliveryOptions): void {
  if (pr)
    throw misuse("A pull request needs a repository that Paddock cloned, such as owner/repo. Push a branch instead.");
}

/** The options, as a task that pushes by itself takes them. `now` is how it delivers so far. */
export function deliverySettingsOf(
  { pr, draft, reviewer, prLabel, branch, message, allowCiChanges }: DeliveryOptions,
  now?: DeliveryKind,
): DeliverySettings & { deliver: "branch" | "pull_request" } {
  const deliver = pr || now === "pull_request" ? "pull_request" : "branch";
  return { deliver, branch, message, allowCiChanges, draft, reviewers: reviewer, pullRequestLabels: prLabel };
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

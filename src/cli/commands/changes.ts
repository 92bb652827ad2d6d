import type { Command } from "commander";
import type { SandboxClient } from "../../client/index.ts";
import type { Pushed } from "../../protocol/api/git.ts";
import { isWithin } from "../../protocol/fields.ts";
import type { Cli } from "../cli.ts";
import type { ApplyOptions } from "../delivery/apply.ts";
import {
  apply,
  type Changes,
  commitInSandbox,
  isCloned,
  obstacleIn,
  pushFromFolder,
  pushFromSandbox,
  readChanges,
} from "../delivery/deliver.ts";
import { existingFolder, withPushOptions } from "../delivery/options.ts";
import type { PushOptions } from "../delivery/push-folder.ts";
import { Patch } from "../folder/patch.ts";
import { misuse } from "../input/misuse.ts";
import { oneLine } from "../output/plain.ts";
import { screen } from "../output/screen.ts";
import { table } from "../output/table.ts";
import { latestSession } from "../run/agent.ts";

interface PathOption {
  readonly path?: string;
}

const NO_CHANGES = "There are no changes.";
const WHICH_CHECKOUT = ["--path <folder>", "which checkout, instead of the latest conversation's"] as const;

export function addChanges(program: Command, cli: Cli): void {
  program
    .command("diff")
    .description("show a sandbox's changes, as a patch that git apply takes")
    .argument("<sandbox>")
    .option("--stat", "only list the changed files")
    .option(...WHICH_CHECKOUT)
    .option("--base <revision>", "compare with this, instead of the starting commit")
    .action(async (name: string, { stat, path, base }: { stat?: boolean; path?: string; base?: string }) => {
      const sandbox = cli.paddock.sandbox(name);
      const where = { path: await workFolder(sandbox, path), base };
      if (stat) {
        const status = await sandbox.gitStatus(where);
        const text = table(
          status.files,
          {
            FILE: (file) => file.path,
            CHANGE: (file) => file.change,
            LINES: (file) => (file.additions === null ? "binary" : `+${file.additions} -${file.deletions}`),
          },
          NO_CHANGES,
        );
        if (status.truncated) screen.warn("There are more files than these.");
        const obstacle = obstacleIn(status);
        if (obstacle) screen.warn(oneLine(obstacle));
        return cli.result(status, text);
      }
      const patch = await Patch.of(sandbox, where);
      if (patch.isEmpty) screen.say(NO_CHANGES);
      await (cli.json ? cli.result(patch.asJson()) : patch.print());
    });

  const changesOf = async (name: string, { path }: PathOption): Promise<Changes> => {
    const sandbox = cli.paddock.sandbox(name);
    return readChanges(sandbox, await workFolder(sandbox, path));
  };

  program
    .command("apply")
    .description("merge a sandbox's new changes into a local folder, unless they conflict with yours")
    .argument("<sandbox>")
    .argument("[folder]", "the folder that it was made from", ".")
    .option(...WHICH_CHECKOUT)
    .option("--with-conflicts", "apply anyway, and leave conflict markers for you to resolve")
    .option("--all", "also bring back changes that you applied earlier and then undid")
    .action(async (name: string, given: string, options: PathOption & ApplyOptions) => {
      const folder = existingFolder(given);
      await cli.result({ applied: await apply(await changesOf(name, options), folder, options) });
    });

  const pushCommand = program
    .command("push")
    .description("commit a sandbox's new changes, and push them to a branch")
    .argument("<sandbox>")
    .argument("[folder]", "the folder that it was made from, if it was not cloned", ".")
    .option(...WHICH_CHECKOUT);
  withPushOptions(pushCommand).action(async (name: string, given: string, options: PathOption & PushOptions) => {
    const pushed = await push(await changesOf(name, options), given, options);
    if (!pushed) throw misuse("There are no changes to push.");
    await cli.result(pushed);
  });
}

async function push(changes: Changes, folder: string, options: PushOptions): Promise<Pushed | undefined> {
  if (!(await isCloned(changes))) return pushFromFolder(changes, existingFolder(folder), options);
  const commit = await commitInSandbox(changes, options);
  return commit === undefined ? undefined : pushFromSandbox(changes, commit, options);
}

/** The folder in which `paddock continue` works, which may be a worktree. So these commands deliver the diff that it showed. */
async function workFolder(sandbox: SandboxClient, given: string | undefined): Promise<string | undefined> {
  if (given !== undefined) return given;
  const [session, { items }] = await Promise.all([latestSession(sandbox), sandbox.listCheckouts()]);
  return items.some(({ path }) => session && isWithin(session.cwd, path)) ? session?.cwd : undefined;
}

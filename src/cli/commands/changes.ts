import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { Command } from "commander";
import type { SandboxClient } from "../../client/index.ts";
import { isWithin } from "../../protocol/fields.ts";
import type { Cli } from "../cli.ts";
import { requirePushable } from "../folder/deliver.ts";
import { Patch } from "../folder/patch.ts";
import { misuse } from "../input/misuse.ts";
import { screen } from "../output/screen.ts";
import { table } from "../output/table.ts";
import { latestSession } from "../run/agent.ts";
import { apply, push } from "../run/delivery.ts";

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
        return cli.result(status, text);
      }
      const patch = await Patch.of(sandbox, where);
      if (patch.isEmpty) screen.say(NO_CHANGES);
      await (cli.json ? cli.result(patch.asJson()) : patch.print());
    });

  program
    .command("apply")
    .description("patch a local folder with a sandbox's changes, unless that would overwrite yours")
    .argument("<sandbox>")
    .argument("[folder]", "the folder that it was made from", ".")
    .option(...WHICH_CHECKOUT)
    .action(async (name: string, folder: string, { path }: { path?: string }) => {
      const sandbox = cli.paddock.sandbox(name);
      const patch = await Patch.of(sandbox, { path: await workFolder(sandbox, path) });
      if (patch.isEmpty) screen.say(NO_CHANGES);
      else await apply(existingFolder(folder), patch);
      await cli.result({ applied: !patch.isEmpty });
    });

  program
    .command("push")
    .description("commit a sandbox's changes, and push them to a branch")
    .argument("<sandbox>")
    .argument("[folder]", "the folder that it was made from, if it was not cloned", ".")
    .option(...WHICH_CHECKOUT)
    .option("--branch <name>", "instead of paddock/<id>")
    .option("-m, --message <text>", "the commit's message")
    .action(async (name: string, given: string, options: { path?: string; branch?: string; message?: string }) => {
      const { branch, message = `Changes from the sandbox ${name}` } = options;
      const sandbox = cli.paddock.sandbox(name);
      const { path } = await sandbox.gitStatus({ path: await workFolder(sandbox, options.path) });
      const [{ items }, patch] = await Promise.all([sandbox.listCheckouts(), Patch.of(sandbox, { path })]);
      if (patch.isEmpty) throw misuse("There are no changes to push.");
      const folder = items.some((each) => each.path === path && each.url) ? undefined : existingFolder(given);
      await (folder === undefined ? sandbox.gitCommit({ path, message }) : requirePushable(folder));
      await cli.result(await push({ sandbox, path, patch, folder, branch, message }));
    });
}

/** Where `paddock continue` works, which may be a worktree. So the diff that it showed is the one that is handed over. */
async function workFolder(sandbox: SandboxClient, given: string | undefined): Promise<string | undefined> {
  if (given !== undefined) return given;
  const [session, { items }] = await Promise.all([latestSession(sandbox), sandbox.listCheckouts()]);
  return items.some(({ path }) => session && isWithin(session.cwd, path)) ? session?.cwd : undefined;
}

function existingFolder(path: string): string {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) throw misuse(`${path} is not a folder.`);
  return resolve(path);
}

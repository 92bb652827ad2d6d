import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { setTimeout as delay } from "node:timers/promises";
import type { Command } from "commander";
import { list } from "tar";
import { itemsOf, type Owner, type PaddockClient, PaddockError } from "../../client/index.ts";
import { type ExportManifest, exportManifest } from "../../protocol/api/owner-data.ts";
import type { Cli } from "../cli.ts";
import { collect } from "../collect.ts";
import { saveFile } from "../folder/download.ts";
import { ask } from "../input/ask.ts";
import { misuse } from "../input/misuse.ts";
import { oneLine } from "../output/plain.ts";
import { screen } from "../output/screen.ts";
import { type Columns, table } from "../output/table.ts";

const POLL_MS = 500;

const COLUMNS: Columns<Owner> = {
  NAME: ({ name }) => name,
  SANDBOXES: ({ used, quota }) => `${used.sandboxes} of ${quota.sandboxes}`,
  RUNNING: ({ used, quota }) => `${used.running} of ${quota.running}`,
};

export function addOwners(program: Command, cli: Cli): void {
  const owners = program.command("owners").description("list the owners, or export or delete all of one's data");

  owners
    .command("ls", { isDefault: true })
    .alias("list")
    .description("list the deployment's owners. It needs the admin token")
    .action(async () => {
      const items = await collect(itemsOf(cli.paddock.listOwners));
      await cli.result({ items }, table(items, COLUMNS, "Nothing has been stored for any owner yet."));
    });

  owners
    .command("export")
    .description("save all of an owner's data as a tar archive, without its credentials")
    .argument("<owner>")
    .argument("<file>", "such as acme.tar. It must not exist yet")
    .option("--no-files", "leave out the files of sandboxes and checkpoints")
    .action(async (owner: string, file: string, { files }: { files: boolean }) => {
      if (existsSync(file)) throw misuse(`${file} exists already. Name a new file.`);
      const archive = await cli.paddock.exportOwner({ owner, files });
      await screen.during(oneLine(`Exporting ${owner}`), (progress) => saveFile(archive, file, 0o600, progress));
      const manifest = await manifestIn(file);
      for (const { path, reason } of manifest.missing) screen.warn(oneLine(`${path} is not whole: ${reason}`));
      if (manifest.missing.length > 0) process.exitCode ||= 1;
      screen.say(oneLine(`Saved ${file}.`));
      await cli.result({ file, ...manifest });
    });

  owners
    .command("rm")
    .alias("delete")
    .description("delete all of an owner's data, for good. What was pushed stays")
    .argument("<owner>")
    .option("--confirm <owner>", "the owner's name again, instead of being asked for it")
    .action(async (owner: string, { confirm }: { confirm?: string }) => {
      await cli.paddock.deleteOwner({ owner, confirm: confirm ?? (await askForName(owner)) });
      await screen.during(oneLine(`Deleting ${owner}, which goes on if you leave`), (progress) =>
        followDeletion(cli.paddock, owner, progress),
      );
      screen.say(oneLine(`Deleted ${owner}.`));
      await cli.result({ deleted: [owner] });
    });
}

/** It is the last file, so an archive that has it is complete. */
async function manifestIn(file: string): Promise<ExportManifest> {
  const chunks: Buffer[] = [];
  await list({ file, onReadEntry: (entry) => entry.on("data", (chunk) => chunks.push(chunk)) }, ["manifest.json"]);
  if (chunks.length > 0) return exportManifest.parse(JSON.parse(Buffer.concat(chunks).toString()));
  await rm(file);
  throw new PaddockError("interrupted", "The export broke off. Try again. The Worker's log has the cause.");
}

async function askForName(owner: string): Promise<string> {
  if (!process.stdin.isTTY) throw misuse("There is no terminal to ask at, so add --confirm and the owner's name.");
  const question = `This deletes every task, sandbox, rule, token and record of ${owner}. Type its name to go on:`;
  return (await ask(oneLine(question))) ?? "";
}

async function followDeletion(
  paddock: PaddockClient,
  owner: string,
  progress: (detail: string) => void,
): Promise<void> {
  for (let warned: string | undefined; ; await delay(POLL_MS)) {
    const deletion = await paddock.getOwnerDeletion({ owner }).catch((error: unknown) => {
      // The owner's own tokens are the last thing to go.
      if (PaddockError.from(error)?.code !== "unauthorized") throw error;
    });
    if (!deletion?.deleting) return;
    progress(`(${deletion.step})`);
    if (deletion.problem && deletion.problem !== warned) screen.warn(oneLine(`Trying again: ${deletion.problem}`));
    warned = deletion.problem;
  }
}

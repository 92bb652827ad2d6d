import { createReadStream, statSync } from "node:fs";
import { basename, join, posix } from "node:path";
import { Readable } from "node:stream";
import type { Command } from "commander";
import { PaddockError, type SandboxClient } from "../../client/index.ts";
import type { Cli } from "../cli.ts";
import { bytesOf, saveFile, saveFolder } from "../folder/download.ts";
import { listAll } from "../folder/listing.ts";
import { upload } from "../folder/upload.ts";
import { misuse } from "../input/misuse.ts";
import { oneLine } from "../output/plain.ts";
import { print } from "../output/print.ts";
import { screen } from "../output/screen.ts";

const EXAMPLES = `
Write a sandbox's side as <sandbox>:<path>, from /workspace. As with cp -r, a
folder that exists is copied into, and folder/. means its contents. - is stdin
or stdout.

Examples:
  paddock cp data.csv site:fixtures/
  paddock cp site:dist ./dist
  paddock cp site:package.json - | jq .version`;

export function addCp(program: Command, cli: Cli): void {
  program
    .command("cp")
    .description("copy a file or a folder into or out of a sandbox")
    .argument("<from>")
    .argument("<to>")
    .addHelpText("after", EXAMPLES)
    .action(async (from: string, to: string) => {
      const [source, target] = [remote(from), remote(to)];
      if (source && !target) {
        const path = await copyOut(cli.paddock.sandbox(source.name), source.path, to);
        if (to !== "-") await cli.result({ path });
      } else if (target && !source) {
        await cli.result({ path: await copyIn(cli.paddock.sandbox(target.name), from, target.path) });
      } else
        throw misuse(
          "One side must be local, and the other <sandbox>:<path>. Start a local path that has a colon with ./",
        );
    });
}

function remote(text: string): { name: string; path: string } | undefined {
  const [, name, path] = /^(?![./]|[a-z]:\\)([^:]+):(.*)$/is.exec(text) ?? [];
  return name === undefined ? undefined : { name, path: path || "." };
}

async function copyIn(sandbox: SandboxClient, from: string, to: string): Promise<string> {
  if (from === "-") return (await sandbox.writeFile({ path: to, body: Readable.toWeb(process.stdin) })).path;
  const stats = statSync(from);
  const isInto = to.endsWith("/") || (await isFolder(sandbox, to));
  const path = isInto ? posix.join(to, basename(from)) : to;
  if (stats.isDirectory()) {
    // An empty folder makes no archive.
    await sandbox.makeFolder({ path });
    await upload(sandbox.uploadFolder, { folder: from, entries: [...listAll(from)], to: path });
  } else {
    const file = {
      path,
      mode: (stats.mode & 0o777).toString(8).padStart(3, "0"),
      body: Readable.toWeb(createReadStream(from)),
    };
    await screen.during(`Uploading ${from}`, () => sandbox.writeFile(file));
  }
  return path;
}

async function copyOut(sandbox: SandboxClient, from: string, to: string): Promise<string> {
  if (to === "-") {
    for await (const chunk of bytesOf(await sandbox.readFile({ path: from }))) await print(chunk);
    return to;
  }
  const isInto = to.endsWith("/") || statSync(to, { throwIfNoEntry: false })?.isDirectory();
  // The name is the user's own, never one that the sandbox chose.
  const name = posix.basename(from);
  const path = isInto && name !== ".." ? join(to, name) : to;
  const entry = await sandbox.statFile({ path: from, follow: true });
  await screen.during(`Downloading ${from}`, async (progress) => {
    const mode = entry.type === "file" ? Number.parseInt(entry.mode, 8) : 0o644;
    if (entry.type !== "directory") return saveFile(await sandbox.readFile({ path: from }), path, mode, progress);
    const skipped = await saveFolder(await sandbox.downloadFolder({ path: from }), path, progress);
    for (const reason of skipped) screen.warn(oneLine(reason));
    if (skipped.length > 0) process.exitCode = 1;
  });
  return path;
}

/** Whether it is a folder, or a link to one. */
async function isFolder(sandbox: SandboxClient, path: string): Promise<boolean> {
  try {
    await sandbox.listFiles({ path, limit: 1 });
    return true;
  } catch (error) {
    if (error instanceof PaddockError && ["not_found", "not_a_directory"].includes(error.code)) return false;
    throw error;
  }
}

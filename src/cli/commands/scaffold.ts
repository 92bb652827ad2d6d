import { execFile } from "node:child_process";
import { existsSync, lstatSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import type { Command } from "commander";
import { create } from "tar";
import manifest from "../../../package.json" with { type: "json" };
import { PaddockError } from "../../protocol/errors.ts";
import type { Cli } from "../cli.ts";
import { misuse } from "../input/misuse.ts";
import { listed, quoted } from "../output/format.ts";
import { oneLine } from "../output/plain.ts";
import { screen } from "../output/screen.ts";
import { packageRoot } from "../package-root.ts";
import { scaffoldFiles, TARBALL } from "../scaffold/files.ts";

/** What Cloudflare takes as a Worker's name, with room for the bucket's suffix. */
const NAME = /^[a-z0-9]([a-z0-9-]{0,48}[a-z0-9])?$/;

export function addScaffold(program: Command, cli: Cli): void {
  program
    .command("scaffold")
    .summary("start a deployment of your own, in a new folder")
    .description("Write a folder with a Worker, a wrangler.jsonc and a Dockerfile of your own. It replaces no file.")
    .argument("<folder>")
    .option("--name <name>", "the Worker's name on Cloudflare, instead of the folder's")
    .action(async (folder: string, { name = nameFrom(folder) }: { name?: string }) => {
      if (!NAME.test(name)) throw misuse("Give --name up to 50 lower-case letters, digits and inner hyphens.");
      const texts = scaffoldFiles(name);
      const paths = [...Object.keys(texts), TARBALL];
      const taken = paths.filter((path) => lstatSync(join(folder, path), { throwIfNoEntry: false }));
      if (taken.length > 0) {
        throw new PaddockError(
          "conflict",
          `${folder} has ${listed(taken)} already, so nothing was written. Name a new folder.`,
        );
      }

      const files = { ...texts, [TARBALL]: await screen.during("Packing Paddock", packed) };
      for (const [path, contents] of Object.entries(files)) {
        await mkdir(dirname(join(folder, path)), { recursive: true });
        await writeFile(join(folder, path), contents, { flag: "wx" });
      }
      screen.say(oneLine(`Wrote ${folder}. Its README.md has the steps to run it and to deploy it. Begin with:`));
      screen.say(`  ${oneLine(`cd ${quoted(folder)} && npm install && npm start`)}`);
      await cli.result({ folder, name, files: paths });
    });
}

function nameFrom(folder: string): string {
  return (
    basename(resolve(folder))
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? []
  ).join("-");
}

/** This very package. `npm pack` would run the build, whose tools an installed package does not have. */
async function packed(): Promise<Buffer> {
  const cwd = packageRoot();
  const isCheckout = existsSync(join(cwd, "src"));
  if (isCheckout) await promisify(execFile)("npm", ["run", "prepare"], { cwd });
  const paths = ["package.json", "LICENSE", "README.md", ...manifest.files];
  return create({ cwd, prefix: "package", gzip: true, portable: true }, paths).concat();
}

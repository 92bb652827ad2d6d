import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Command } from "commander";
import { ENVIRONMENT_FILE } from "../../protocol/environment/environment.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { plain } from "../../protocol/plain-text.ts";
import { likelyCheck } from "../../toolchains/check.ts";
import { databasesIn } from "../../toolchains/databases.ts";
import { detect } from "../../toolchains/detect.ts";
import { filesOnDisk } from "../../toolchains/on-disk.ts";
import type { Cli } from "../cli.ts";
import { oneLine } from "../output/plain.ts";
import { screen } from "../output/screen.ts";

export function addInit(program: Command, cli: Cli): void {
  program
    .command("init")
    .summary(`write a ${ENVIRONMENT_FILE} from what a repository's files ask for`)
    .description(`Write a ${ENVIRONMENT_FILE} with the tools, databases and check that a repository's files suggest.`)
    .argument("[folder]", "the top of the repository", ".")
    .option("--force", "replace the file if there is one")
    .action(async (folder: string, { force }: { force?: boolean }) => {
      const path = join(folder, ENVIRONMENT_FILE);
      if (!force && existsSync(path)) {
        throw new PaddockError("conflict", `${path} exists already. Give --force to replace it.`);
      }
      const files = filesOnDisk(folder);
      const { tools, sources, notes, unreadable } = detect(files);
      const [problem] = Object.values(unreadable);
      if (problem) throw new PaddockError("invalid_argument", problem);
      const databases = databasesIn(files);
      const environment = {
        tools: { ...databases.tools, ...tools },
        ...(databases.services && { services: databases.services }),
        check: likelyCheck(files),
      };
      const text = JSON.stringify(environment, null, 2);
      await writeFile(path, `${text}\n`);

      for (const [tool, file] of Object.entries(sources))
        screen.say(oneLine(`${file} asks for ${tool} ${tools[tool]}.`));
      for (const note of notes) screen.say(oneLine(note));
      if (!environment.check) screen.say('No tests were found. Add the command that runs them as "check".');
      screen.say(oneLine(`Wrote ${path}. Try it with \`paddock env check\`, then commit it.`));
      await cli.result({ path, environment, notes }, plain(text));
    });
}

import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Command } from "commander";
import { plural, size } from "../../protocol/quantities.ts";
import { type Artifact, artifactPath } from "../../protocol/tasks/artifacts.ts";
import { validate } from "../../protocol/validate.ts";
import type { Cli } from "../cli.ts";
import { saveFile } from "../folder/download.ts";
import { misuse } from "../input/misuse.ts";
import { oneLine } from "../output/plain.ts";
import { screen } from "../output/screen.ts";
import { type Columns, table } from "../output/table.ts";
import { findTask } from "../subject.ts";

const COLUMNS: Columns<Artifact> = { PATH: ({ path }) => path, SIZE: (each) => size(each.size) };

export function addArtifacts(program: Command, cli: Cli): void {
  program
    .command("artifacts")
    .description("list what a task's agent left in /artifacts, such as screenshots, or download it")
    .argument("<task>")
    .argument("[folder]", "download them all into this folder")
    .option("--force", "even if the folder has files already, which those of the same name replace")
    .action(async (name: string, folder: string | undefined, { force }: { force?: boolean }) => {
      const { task, try: index } = await findTask(cli.paddock, name);
      const which = { id: task.id, try: index };
      const list = await cli.paddock.listArtifacts(which);
      if (list.leftOut) screen.warn(list.leftOut);
      if (folder === undefined) return cli.result(list, table(list.items, COLUMNS, "No artifacts."));

      // The agent names the files, and could so replace one that the user's tools run.
      if (!force && existsSync(folder) && readdirSync(folder).length > 0)
        throw misuse(`${folder} is not empty. Name a new folder, or add --force.`);
      for (const { path } of list.items) {
        const file = await cli.paddock.readArtifact({ ...which, path });
        await saveFile(file, join(folder, validate(artifactPath, path)), 0o644);
      }
      screen.say(`Saved ${plural(list.items.length, "file")} in ${oneLine(folder)}.`);
      await cli.result(list);
    });
}

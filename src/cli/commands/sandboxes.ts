import { type Command, Option } from "commander";
import { itemsOf } from "../../client/pages.ts";
import type { SandboxState } from "../../protocol/api/sandboxes.ts";
import { SANDBOX_STATES } from "../../protocol/outline.ts";
import { saveCost } from "../../protocol/quantities.ts";
import type { Cli } from "../cli.ts";
import { collect } from "../collect.ts";
import { asList } from "../input/values.ts";
import { quoted, relativeTime } from "../output/format.ts";
import { WHOSE } from "../output/list-columns.ts";
import { oneLine } from "../output/plain.ts";
import { screen } from "../output/screen.ts";
import { type Columns, table } from "../output/table.ts";

export function addSandboxes(program: Command, cli: Cli): void {
  program
    .command("ls")
    .alias("list")
    .description("list sandboxes, newest first")
    .addOption(new Option("--state <state>", "only those in this state").choices(SANDBOX_STATES))
    .option("--label <key=value>", "only those with this label", asList)
    .option("--mine", "only those that you made")
    .action(async (filter: { state?: SandboxState; label?: string[]; mine?: boolean }) => {
      const summaries = await collect(itemsOf((page) => cli.paddock.listSandboxes({ ...filter, ...page })));
      const items = summaries.map((each) => ({ ...each, waiting: Boolean(each.waitingRequests) }));
      const columns: Columns<(typeof items)[number]> = {
        NAME: ({ name }) => name,
        STATE: ({ state, waiting }) => (waiting ? "waiting" : state),
        ...WHOSE,
        CREATED: ({ createdAt }) => relativeTime(createdAt),
        SAVED: ({ savedAt, lastSave }) => `${relativeTime(savedAt)}${lastSave ? ` (${saveCost(lastSave)})` : ""}`,
        ID: ({ id }) => id,
      };
      await cli.result({ items }, table(items, columns, "No sandboxes. `paddock run` and `paddock create` make them."));
      for (const { name, waiting, failure, saveFailure } of items) {
        if (waiting) screen.warn(oneLine(`${name} waits for you: paddock answer|cancel ${quoted(name)}`));
        if (failure) screen.warn(oneLine(`${name} failed: ${failure}`));
        if (saveFailure) screen.warn(oneLine(`${name} could not be saved: ${saveFailure.message}`));
      }
    });

  program
    .command("sleep")
    .description("save a sandbox and stop its container. Any use wakes it")
    .argument("<sandbox>")
    .action(async (name: string) => {
      const slept = await screen.during(`Saving ${name}`, () => cli.paddock.sandbox(name).sleep());
      screen.say(`${oneLine(slept.name)} is asleep.`);
      await cli.result(slept);
    });
}

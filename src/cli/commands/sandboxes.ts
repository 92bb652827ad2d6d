import { type Command, Option } from "commander";
import { itemsOf } from "../../client/index.ts";
import { type SandboxState, sandboxState } from "../../protocol/api/sandboxes.ts";
import type { Cli } from "../cli.ts";
import { collect } from "../collect.ts";
import { misuse } from "../input/misuse.ts";
import { type SettingOptions, settingsOf, withSettingOptions } from "../input/settings.ts";
import { asList } from "../input/values.ts";
import { interruption } from "../interrupts.ts";
import { rememberSourceFolder } from "../local-state.ts";
import { quoted, relativeTime } from "../output/format.ts";
import { WHOSE } from "../output/list-columns.ts";
import { oneLine } from "../output/plain.ts";
import { screen } from "../output/screen.ts";
import { type Columns, table } from "../output/table.ts";
import { awaitInstall } from "../run/install.ts";
import {
  createFrom,
  deleteOnFailure,
  type SourceOptions,
  sourceOf,
  uploadSource,
  withSourceOptions,
} from "../run/source.ts";

export function addSandboxes(program: Command, cli: Cli): void {
  const create = program
    .command("create")
    .description("create a sandbox, and print its name")
    .argument("[name]", "unique among yours")
    .argument("[source]", "a folder to upload, or a repository to clone");
  withSettingOptions(withSourceOptions(create))
    .option("--allow-ci-changes", "with --agent-push, let it push changes to CI definitions too")
    .action(async (name: string | undefined, text: string | undefined, options: SettingOptions & SourceOptions) => {
      if (text === undefined && (options.ref || options.install)) throw misuse("--ref and --install need a source.");
      if (options.allowCiChanges && !options.agentPush) throw misuse("--allow-ci-changes needs --agent-push.");
      const source = text === undefined ? undefined : await sourceOf(text, options);
      const settings = await settingsOf(options);
      const signal = interruption(() => screen.say("Stopping."));
      const sandbox = cli.paddock.sandbox((await createFrom(cli.paddock, source, { ...settings, name })).id);
      const created = await deleteOnFailure(sandbox, async () => {
        if (source) await uploadSource(sandbox, source, signal);
        if (source) await awaitInstall(sandbox, signal);
        return sandbox.get({}, { signal });
      });
      if (source?.folder !== undefined) await rememberSourceFolder(created.id, source.folder);
      await cli.result(created, oneLine(created.name));
    });

  program
    .command("ls")
    .alias("list")
    .description("list sandboxes, newest first")
    .addOption(new Option("--state <state>", "only those in this state").choices(sandboxState.options))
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
        SAVED: ({ savedAt }) => relativeTime(savedAt),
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

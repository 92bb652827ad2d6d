import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { misuse } from "../input/misuse.ts";
import { type SettingOptions, settingsOf, withSettingOptions } from "../input/settings.ts";
import { interruption } from "../interrupts.ts";
import { rememberSourceFolder } from "../local-state.ts";
import { oneLine } from "../output/plain.ts";
import { screen } from "../output/screen.ts";
import { awaitInstall } from "../run/install.ts";
import {
  createFrom,
  deleteOnFailure,
  type SourceOptions,
  sourceOf,
  uploadSource,
  withSourceOptions,
} from "../run/source.ts";

export function addCreate(program: Command, cli: Cli): void {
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
}

import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { type CheckOptions, checkEnvironment } from "../environment/check.ts";
import { describeEnvironment, describeSteps } from "../environment/describe.ts";
import { misuse } from "../input/misuse.ts";
import { withSettingOptions } from "../input/settings.ts";
import { asList } from "../input/values.ts";
import { screen } from "../output/screen.ts";
import { withSourceOptions } from "../run/source.ts";
import { findSubject, SUBJECT, sandboxOf } from "../subject.ts";

export function addEnv(program: Command, cli: Cli): void {
  const env = program.command("env").description("try a paddock.json, or see a sandbox's packages, tools and services");

  const check = env
    .command("check")
    .description("build the base and run the check with no agent, and show the log")
    .argument("[source]", "a folder, owner/repo on GitHub, or a git URL", ".")
    .option("--check <command>", "run this instead of the check in paddock.json")
    .option("--keep", "keep the sandbox, to look around in it");
  withSettingOptions(withSourceOptions(check)).action((source: string, options: CheckOptions) =>
    checkEnvironment(cli, source, options),
  );

  env
    .command("show")
    .description("show an environment, and what was added to it")
    .argument(...SUBJECT)
    .option("--logs", "also show the log of each step and service")
    .action(async (name: string, { logs }: { logs?: boolean }) => {
      const report = await sandboxOf(cli.paddock, await findSubject(cli.paddock, name)).getEnvironment();
      await cli.result(
        report,
        [describeEnvironment(report), logs && describeSteps(report)].filter(Boolean).join("\n\n"),
      );
    });

  env
    .command("add")
    .description("install Debian packages or tools in a sandbox")
    .argument(...SUBJECT)
    .argument("[packages...]", "Debian's packages")
    .option("--tool <name@version>", "a package from conda-forge; the version is optional", asList)
    .action(async (name: string, packages: string[], { tool = [] }: { tool?: string[] }) => {
      if (packages.length + tool.length === 0) throw misuse("Name a Debian package, or a tool with --tool.");
      const tools = Object.fromEntries(tool.map((each) => [...each.split("@"), "latest"]));
      const sandbox = sandboxOf(cli.paddock, await findSubject(cli.paddock, name));
      const report = await screen.during("Installing", () => sandbox.addToEnvironment({ packages, tools }));
      await cli.result(report, describeEnvironment(report));
    });
}

import type { Command } from "commander";
import { createCli } from "../../src/cli/program.ts";
import { table } from "./table.ts";

/** `<name>` would be taken for HTML. */
function asText(words: string): string {
  return words.replaceAll(/`[^`]*`|[<*]/g, (found) => (found.length > 1 ? found : `\\${found}`));
}

function optionsOf(command: Command): string[][] {
  const help = command.createHelp();
  return command.options
    .filter(({ hidden }) => !hidden)
    .map((option) => [`\`${option.flags}\``, asText(help.optionDescription(option))]);
}

function sectionsOf(command: Command, above: string): string[] {
  const name = `${above} ${command.name()}`;
  if (command.commands.length > 0) return command.commands.flatMap((each) => sectionsOf(each, name));
  const help = command.createHelp();
  const rows = [
    ...command.registeredArguments
      .filter(({ description }) => description)
      .map((each) => [`\`${each.name()}\``, asText(help.argumentDescription(each))]),
    ...optionsOf(command),
  ];
  const sentence = asText(command.description())
    .replace(/^./, (first) => first.toUpperCase())
    .replace(/\.?$/, ".");
  const usage = `${name} ${command
    .usage()
    .replace(optionsOf(command).length > 0 ? "" : "[options]", "")
    .trim()}`.trim();
  return [
    `### ${name}`,
    `\`${usage}\``,
    sentence,
    ...(rows.length > 0 ? [table(["Argument or option", "Meaning"], rows)] : []),
  ];
}

export async function cliPage(): Promise<string> {
  const { program } = await createCli([]);
  const groups = Array.from(
    Map.groupBy(program.commands, (each) => each.helpGroup()),
    ([heading, commands]) => [
      `## ${heading.replace(/:$/, "")}`,
      ...commands.flatMap((each) => sectionsOf(each, "paddock")),
    ],
  );
  return `# Command reference

\`\`\`sh
paddock run --help
\`\`\`

This page has what \`--help\` says of every command. [The command line](cli.md) shows how they are used together. These options go with any of them:

${table(["Option", "Meaning"], optionsOf(program))}

${groups.flat().join("\n\n")}`;
}

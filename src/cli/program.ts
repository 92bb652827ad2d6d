import { Command } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { Cli } from "./cli.ts";
import { addCommands } from "./command-table.ts";

/** The command line, with the commands that `argv` needs. */
export async function createCli(argv: string[]): Promise<{ cli: Cli; program: Command }> {
  const program = new Command("paddock")
    .description("Sandboxes for coding agents: hand over a repository and a task, and get back a diff.")
    .version(manifest.version)
    .option("--json", "print the result as JSON")
    .option("--url <url>", "the server, instead of PADDOCK_URL")
    .option("--owner <owner>", "the owner to sign in to, or to act as")
    .configureHelp({ showGlobalOptions: true, subcommandTerm: (each) => `${each.name()} ${operandsOf(each)}` })
    .showHelpAfterError("(add --help to see how it is used)")
    .addHelpText(
      "after",
      `
Start with:
  paddock run . "Make the failing test pass" --apply

Sign in with \`paddock auth --url <url>\`, or set PADDOCK_URL and PADDOCK_TOKEN. In
Paddock's checkout, the server that \`npm start\` runs is found without either.`,
    );
  const cli = new Cli(program);
  await addCommands(program, cli, program.parseOptions(argv).operands[0]);
  program.helpCommand(true);
  return { cli, program };
}

function operandsOf(command: Command): string {
  return command.usage().replace("[options]", "").trim();
}

import { type Command, Option } from "commander";
import type { ProviderStatus } from "../../client/index.ts";
import { type WireFormat, wireFormat } from "../../protocol/providers.ts";
import type { Cli } from "../cli.ts";
import { readSecret } from "../input/ask.ts";
import { screen } from "../output/screen.ts";
import { type Columns, table } from "../output/table.ts";
import { storeKey } from "../run/keys.ts";

interface AddOptions {
  readonly model: string;
  readonly format: WireFormat;
  readonly keyStdin?: boolean;
}

const COLUMNS: Columns<ProviderStatus> = {
  NAME: ({ name }) => name,
  STATE: ({ isReady }) => (isReady ? "ready" : "no key"),
  MODEL: ({ model }) => model,
  URL: ({ url }) => url,
};

const EXAMPLES = `
Examples:
  paddock providers key openrouter
  paddock providers add local http://localhost:11434/v1 --model qwen3-coder
  paddock run . "Fix the build" --model local/qwen3-coder

paddock rules rm <name> deletes a provider that you added, or a key.`;

export function addProviders(program: Command, cli: Cli): void {
  const providers = program
    .command("providers")
    .description("list the model providers, set a key or add a server")
    .addHelpText("after", EXAMPLES);

  providers
    .command("ls", { isDefault: true })
    .alias("list")
    .description("list the providers, and whether each has a key")
    .action(async () => {
      const { items } = await cli.paddock.listProviders();
      await cli.result({ items }, table(items, COLUMNS, "No providers."));
    });

  providers
    .command("key")
    .description("check and store a key, from a pipe or typed unseen")
    .argument("<name>", "such as anthropic, openai, openrouter or google")
    .action(async (name: string) => cli.result(await storeKey(cli.paddock, name, await keyFor(name))));

  providers
    .command("add")
    .description("add a gateway, or a model server on your own machine")
    .argument("<name>")
    .argument("<url>", "its base URL, such as http://localhost:11434/v1")
    .requiredOption("--model <model>", "the model to use when a task names none")
    .addOption(
      new Option("--format <format>", "the API that it speaks").choices(wireFormat.options).default("openai-chat"),
    )
    .option("--key-stdin", "read its key from a pipe, or ask for it unseen")
    .action(async (name: string, url: string, { model, format, keyStdin }: AddOptions) => {
      const key = keyStdin ? await keyFor(name) : undefined;
      const added = await cli.paddock.putProvider({ name, url, model, format, key });
      if (!added.keyAccepted) screen.warn("The server did not list its models. Check that it runs at this URL.");
      await cli.result(added, table([added], COLUMNS, ""));
    });
}

function keyFor(name: string): Promise<string> {
  return readSecret(`The key for ${name} (not shown):`);
}

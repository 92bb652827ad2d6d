import type { Command } from "commander";
import type { Price } from "../../client/index.ts";
import type { Cli } from "../cli.ts";
import { asDollars } from "../input/values.ts";
import { oneLine } from "../output/plain.ts";
import { screen } from "../output/screen.ts";
import { type Columns, table } from "../output/table.ts";

const COLUMNS: Columns<Price> = {
  MODEL: ({ model }) => model,
  INPUT: ({ input }) => input,
  OUTPUT: ({ output }) => output,
  "CACHE READ": ({ cacheRead }) => cacheRead,
  "CACHE WRITE": ({ cacheWrite }) => cacheWrite,
  "1H WRITE": ({ cacheWrite1h }) => cacheWrite1h,
  SOURCE: ({ source }) => source,
};

export function addPrices(program: Command, cli: Cli): void {
  const prices = program.command("prices").description("show or set what a million tokens of a model cost, in dollars");
  const show = (price: Price): Promise<void> => cli.result(price, table([price], COLUMNS, ""));

  prices
    .command("ls", { isDefault: true })
    .alias("list")
    .description("list the prices that the owner has set")
    .action(async () => {
      const { items } = await cli.paddock.listPrices();
      const whenEmpty = "The built-in prices apply. `paddock prices show <model>` prints one.";
      await cli.result({ items }, table(items, COLUMNS, whenEmpty));
    });

  prices
    .command("show")
    .description("print the price that applies to a model")
    .argument("<model>")
    .action(async (model: string) => show(await cli.paddock.getPrice({ model })));

  prices
    .command("set")
    .description("set a model's price, in dollars for a million tokens")
    .argument("<model>", "as `paddock usage` names it; * stands for any text")
    .requiredOption("--input <usd>", "for input that is not cached", asDollars)
    .requiredOption("--output <usd>", "for output, reasoning included", asDollars)
    .option("--cache-read <usd>", "by default as --input", asDollars)
    .option("--cache-write <usd>", "by default as --input", asDollars)
    .option("--cache-write-1h <usd>", "for a cache that lasts an hour; by default as --cache-write", asDollars)
    .action(async (model: string, rates: Omit<Price, "model" | "source">) =>
      show(await cli.paddock.putPrice({ model, ...rates })),
    );

  prices
    .command("rm")
    .description("delete a price that the owner has set")
    .argument("<model>")
    .action(async (model: string) => {
      await cli.paddock.deletePrice({ model });
      screen.say(oneLine(`Deleted the price of ${model}.`));
      await cli.result({ deleted: [model] });
    });
}

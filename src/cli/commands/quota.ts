import type { Command } from "commander";
import { dollars } from "../../protocol/quantities.ts";
import type { Cli } from "../cli.ts";
import { misuse } from "../input/misuse.ts";
import { asDollars, asWholeNumber } from "../input/values.ts";

interface Options {
  readonly sandboxes?: number;
  readonly running?: number;
  readonly monthlyUsd?: number | "none";
}

export function addQuota(program: Command, cli: Cli): void {
  program
    .command("quota")
    .description("change what an owner may have and spend. It needs the admin token")
    .argument("<owner>")
    .option("--sandboxes <count>", "how many sandboxes it may have", asWholeNumber)
    .option("--running <count>", "how many of them may run at once", asWholeNumber)
    .option("--monthly-usd <usd>", "the dollars that it may spend on models in a month, or none", (text) =>
      text.trim().toLowerCase() === "none" ? "none" : asDollars(text),
    )
    .action(async (owner: string, options: Options) => {
      if (Object.keys(options).length === 0) throw misuse("Name a part of the quota, such as --monthly-usd 500.");
      const monthlyUsd = options.monthlyUsd === "none" ? null : options.monthlyUsd;
      const quota = await cli.paddock.setQuota({ owner, ...options, monthlyUsd });
      const spend = quota.monthlyUsd === undefined ? "no limit in dollars" : `${dollars(quota.monthlyUsd)} a month`;
      await cli.result(quota, `Sandboxes: ${quota.sandboxes}, of which ${quota.running} may run. Models: ${spend}.`);
    });
}

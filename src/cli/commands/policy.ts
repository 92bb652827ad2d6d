import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import type { Command } from "commander";
import type { OwnerPolicy } from "../../client/index.ts";
import { policyRoutes } from "../../protocol/api/policy.ts";
import type { Budget } from "../../protocol/cost.ts";
import { messageOf } from "../../protocol/errors.ts";
import { visible } from "../../protocol/plain-text.ts";
import { validate } from "../../protocol/validate.ts";
import type { Cli } from "../cli.ts";
import { misuse } from "../input/misuse.ts";
import { asBudget, budgetOf } from "../input/values.ts";
import { screen } from "../output/screen.ts";

interface LimitOptions {
  readonly anyHost?: boolean;
  readonly publicPreviews?: boolean;
  readonly agentPush?: boolean;
  readonly budget?: Budget | "none";
}

export function addPolicy(program: Command, cli: Cli): void {
  const policy = program.command("policy").description("show or set the owner's defaults and limits");
  const show = (shown: OwnerPolicy): Promise<void> => cli.result(shown, visible(JSON.stringify(shown, null, 2)));
  async function put(given: unknown): Promise<void> {
    await show(await cli.paddock.putPolicy(validate(policyRoutes.putPolicy.input, given)));
    screen.say("The defaults are for new sandboxes and tasks. The limits hold for all of them already.");
  }

  policy
    .command("show", { isDefault: true })
    .description("print the policy as JSON, to edit and give to `policy set`")
    .action(async () => show(await cli.paddock.getPolicy()));

  policy
    .command("set")
    .description("replace the whole policy")
    .argument("<file>", "JSON, or - for stdin")
    .action(async (file: string) => put(parse(file, await (file === "-" ? buffer(process.stdin) : readFile(file)))));

  policy
    .command("limit")
    .description("change some limits, and keep the rest of the policy")
    .option("--any-host", "permit `allow *`")
    .option("--no-any-host", "forbid it")
    .option("--public-previews", "permit public previews")
    .option("--no-public-previews", "forbid them")
    .option("--agent-push", "permit the agent's own git push")
    .option("--no-agent-push", "forbid it")
    .option(
      "--budget <amount>",
      "the largest budget of a sandbox or a task, such as 20usd or 20m (tokens), or none",
      asBudget,
    )
    .action(async ({ budget, ...switches }: LimitOptions) => {
      const cap = budget === undefined ? {} : { budget: budgetOf(budget) ?? undefined };
      if (Object.keys({ ...switches, ...cap }).length === 0) throw misuse("Name a limit, such as --no-any-host.");
      const { limits, ...rest } = await cli.paddock.getPolicy();
      await put({ ...rest, limits: { ...limits, ...switches, ...cap } });
    });
}

function parse(file: string, bytes: Uint8Array): unknown {
  try {
    // The decoder drops a byte order mark.
    return JSON.parse(new TextDecoder().decode(bytes));
  } catch (error) {
    throw misuse(`${file === "-" ? "The input" : file} is not JSON: ${messageOf(error)}`);
  }
}

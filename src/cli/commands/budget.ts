import type { Command } from "commander";
import type { SandboxDetails, Task } from "../../client/index.ts";
import { amountsOf, type Budget, costOf, describeUse, spentUnit } from "../../protocol/cost.ts";
import { runningTime } from "../../protocol/quantities.ts";
import type { Cli } from "../cli.ts";
import { asBudget, budgetOf } from "../input/values.ts";
import { screen } from "../output/screen.ts";
import { warnOfUnpriced } from "../output/unpriced.ts";
import { findSubject, SUBJECT } from "../subject.ts";

export function addBudget(program: Command, cli: Cli): void {
  program
    .command("budget")
    .description("show what a task or a sandbox has spent and may spend, or change that")
    .argument(...SUBJECT)
    .argument("[amount]", "the whole new budget: 5usd, 80m (tokens), or 5usd,80m. `none` lifts it", asBudget)
    .action(async (name: string, amount: Budget | "none" | undefined) => {
      const subject = await findSubject(cli.paddock, name);
      const change = (budget: Budget | null): Promise<Task | SandboxDetails> =>
        subject.task ? cli.paddock.updateTask({ id: subject.task.id, budget }) : subject.sandbox.update({ budget });
      const { usage, budget, containerMs } = amount ? await change(budgetOf(amount)) : (subject.task ?? subject.record);
      const used = `Used ${describeUse(usage, budget)}${budget ? "" : ", with no budget"}.`;
      await cli.result({ usage, budget, containerMs }, `${used} Container time: ${runningTime(containerMs)}.`);
      if (budget?.usd !== undefined) warnOfUnpriced(usage);
      if (spentUnit(budget, amountsOf(costOf(usage)))) screen.warn("The budget is spent, so model calls are refused.");
    });
}

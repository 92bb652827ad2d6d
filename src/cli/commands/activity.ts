import { type Command, Option } from "commander";
import { type ActivityEntry, itemsOf } from "../../client/index.ts";
import { actorName } from "../../protocol/actor.ts";
import { activityOutcome, activityRoutes, describeEntry, OUTSIDE_TASKS } from "../../protocol/api/activity.ts";
import { limits } from "../../protocol/limits/index.ts";
import { validate } from "../../protocol/validate.ts";
import type { Cli } from "../cli.ts";
import { asCount, asMoment } from "../input/values.ts";
import { screen } from "../output/screen.ts";
import { type Columns, table } from "../output/table.ts";
import { taskCalled } from "../subject.ts";

const SHOWN = 50;

const COLUMNS: Columns<ActivityEntry> = {
  "WHEN (UTC)": ({ at }) => at.replace("T", " ").replace(/\..*/, ""),
  WHO: ({ actor }) => actorName(actor),
  VIA: ({ via }) => via,
  WHERE: ({ sandboxName, sandbox, task }) => sandboxName ?? sandbox ?? task,
  OUTCOME: ({ outcome }) => outcome,
  WHAT: describeEntry,
};

interface Options {
  readonly sandbox?: string;
  readonly task?: string;
  readonly all?: boolean;
  readonly last?: number;
}

export function addActivity(program: Command, cli: Cli): void {
  program
    .command("activity")
    .description("show who did what, newest first. With --json, export all of it as JSON lines")
    .option("--sandbox <sandbox>", "only in this sandbox, which may have been deleted")
    .option("--task <task>", "only in this task. Name a deleted one by its id")
    .option("--person <address>", "only by this person")
    .option("--token <id>", "only with this token")
    .option("--operation <name>", "only this operation, such as exec or putEgressRule")
    .addOption(new Option("--outcome <outcome>", "only what ended so").choices(activityOutcome.options))
    .option("--since <time>", "only from then on: a date, a time, or an age such as 2h", asMoment)
    .option("--until <time>", "only before then", asMoment)
    .option("--all", "also the steps that tasks took by themselves, which --task, --sandbox and --json always have")
    .option("-n, --last <count>", `how many to show; without --json, by default ${SHOWN}`, asCount)
    .action(async ({ all, last = cli.json ? Infinity : SHOWN, task, ...given }: Options) => {
      const { paddock } = cli;
      const filter = validate(activityRoutes.listActivity.input, {
        ...given,
        task: task && ((await taskCalled(paddock, task))?.id ?? task),
        via: all || task || given.sandbox || cli.json ? [] : OUTSIDE_TASKS,
        limit: Math.min(last + 1, limits.pageItems),
      });
      const shown: ActivityEntry[] = [];
      let count = 0;
      for await (const entry of itemsOf((page) => paddock.listActivity({ ...filter, ...page }))) {
        if (++count > last) break;
        if (cli.json) await cli.result(entry);
        else shown.push(entry);
      }
      if (!cli.json) await cli.result(shown, table(shown, COLUMNS, "The trail has nothing like that."));
      if (count > last) screen.warn(`There are more than these ${last}. --last shows them.`);
    });
}

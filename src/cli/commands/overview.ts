import type { Command } from "commander";
import { itemsOf, type OverviewItem, type OwnerOverview } from "../../client/index.ts";
import { describeUse } from "../../protocol/cost.ts";
import { runningTime } from "../../protocol/quantities.ts";
import type { Cli } from "../cli.ts";
import { collect } from "../collect.ts";
import { relativeTime } from "../output/format.ts";
import { out } from "../output/style.ts";
import { type Columns, table } from "../output/table.ts";

const OWNERS: Columns<OwnerOverview> = {
  OWNER: ({ owner, deleting }) => (deleting ? `${owner} (being deleted)` : owner),
  RUNNING: ({ running }) => running.count,
  FAILED: ({ failed }) => failed.count,
  "MODELS THIS MONTH": ({ month }) => describeUse(month, { usd: month.monthlyUsd }),
  CONTAINERS: ({ month }) => runningTime(month.containerMs),
};

const ITEMS: Columns<OverviewItem & { owner: string }> = {
  OWNER: ({ owner }) => owner,
  KIND: ({ kind }) => kind,
  ID: ({ id }) => id,
  STATUS: ({ status }) => status,
  WHEN: ({ at }) => relativeTime(at),
  WHAT: ({ title, reason }) => (reason ? `${title}: ${reason}` : title),
};

export function addOverview(program: Command, cli: Cli): void {
  program
    .command("overview")
    .summary("show what runs, what failed and what it costs")
    .description(
      "Show what runs, what failed and what it costs. The admin token sees every owner, unless --owner names one.",
    )
    .action(async () => {
      const items = await collect(itemsOf((page) => cli.paddock.getOverview({ ...page, owner: cli.given.owner })));
      function section(heading: string, list: "running" | "failed"): string[] {
        const rows = items.flatMap((each) => each[list].items.map((item) => ({ ...item, owner: each.owner })));
        return rows.length > 0 ? [`${out.bold(heading)}\n${table(rows, ITEMS, "")}`] : [];
      }
      const owners = table(items, OWNERS, "Nothing has been stored yet.");
      await cli.result(
        { items },
        [owners, ...section("Running", "running"), ...section("Failed", "failed")].join("\n\n"),
      );
    });
}

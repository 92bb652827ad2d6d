import { type Command, Option } from "commander";
import type { UsageReport, UsageRow } from "../../client/index.ts";
import { USAGE_GROUPS, type UsageGroup } from "../../protocol/api/usage.ts";
import { costOf, describeUsd } from "../../protocol/cost.ts";
import { limits } from "../../protocol/limits/index.ts";
import { count, dollars, plural, runningTime } from "../../protocol/quantities.ts";
import type { Cli } from "../cli.ts";
import { asMoment } from "../input/values.ts";
import { out } from "../output/style.ts";
import { grid } from "../output/table.ts";
import { warnOfUnpriced } from "../output/unpriced.ts";

const BAR_CHARS = 20;
const USUAL_GROUPS: UsageGroup[] = ["day", "model", "repo"];

interface Options {
  readonly since?: string | undefined;
  readonly until?: string | undefined;
  readonly by?: UsageGroup | undefined;
}

export function addUsage(program: Command, cli: Cli): void {
  program
    .command("usage")
    .description("show dollars, tokens and container time, by day, model and repository")
    .option(
      "--since <when>",
      `the first day, or an age such as 7d; by default ${limits.defaultUsageDays} days`,
      asMoment,
    )
    .option("--until <when>", "the last day; by default today", asMoment)
    .addOption(new Option("--by <group>", "show only this grouping").choices(USAGE_GROUPS))
    .action(async ({ since, until, by }: Options) => {
      // With --json there is one report, as the API gives it.
      const [first, ...others] = by || cli.json ? [by] : USUAL_GROUPS;
      const read = (group?: UsageGroup): Promise<UsageReport> => wholeReport(cli, { since, until, by: group });
      const [report, ...more] = await Promise.all([read(first), ...others.map(read)]);
      const tables = [report, ...more].filter(({ items }) => items.length > 0).map(tableOf);
      await cli.result(report, [summaryOf(report), ...tables].join("\n\n"));
      warnOfUnpriced(report.total);
    });
}

async function wholeReport({ paddock }: Cli, query: Options): Promise<UsageReport> {
  let { cursor, ...report } = await paddock.getUsage({ ...query, limit: limits.pageItems });
  while (cursor) {
    const page = await paddock.getUsage({ ...query, cursor, limit: limits.pageItems });
    report.items.push(...page.items);
    cursor = page.cursor;
  }
  return report;
}

function summaryOf({ since, until, total, month }: UsageReport): string {
  const used = `${plural(total.tokens, "token")}, ${runningTime(total.containerMs)} of container time`;
  const quota =
    month.monthlyUsd !== undefined && `This month: ${dollars(month.usedUsd)} of ${dollars(month.monthlyUsd)}`;
  return [`${since} to ${until} (UTC): ${out.bold(describeUsd(total))}, ${used}`, quota].filter(Boolean).join("\n");
}

function tableOf({ by, items }: UsageReport): string {
  const usdOf = (row: UsageRow): number => costOf(row).pricedUsd;
  const most = items.reduce((highest, row) => Math.max(highest, usdOf(row)), 0);
  const rows = items.map((row) => [
    row.key ?? "(none)",
    describeUsd(row),
    ...[
      row.inputTokens - row.cacheReadTokens - row.cacheWriteTokens,
      row.cacheReadTokens,
      row.cacheWriteTokens,
      row.outputTokens,
    ].map(count),
    by === "model" ? "-" : runningTime(row.containerMs),
    "█".repeat(most && Math.ceil((BAR_CHARS * usdOf(row)) / most)),
  ]);
  return grid(
    [[by.toUpperCase(), "COST", "INPUT", "CACHE READ", "CACHE WRITE", "OUTPUT", "CONTAINER", ""], ...rows],
    out,
  );
}

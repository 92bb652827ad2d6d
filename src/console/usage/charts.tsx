import type { JSX } from "preact";
import type { UsageGroup, UsageReport, UsageRow } from "../../protocol/api/usage.ts";
import { costOf, describeUsd } from "../../protocol/cost.ts";
import { DAY_MS } from "../../protocol/limits/units.ts";
import { count, dollars, runningTime } from "../../protocol/quantities.ts";
import type { Read } from "../state/query.ts";
import { Facts, Rows } from "../ui/rows.tsx";

const usdOf = (row: UsageRow): number => costOf(row).pricedUsd;
const highestOf = (rows: readonly UsageRow[]): number => rows.reduce((most, row) => Math.max(most, usdOf(row)), 0);

/** A column for each day, in dollars. */
export function DayChart({ since, until, items }: UsageReport): JSX.Element {
  const placeOf = (day: string): number => (Date.parse(day) - Date.parse(since)) / DAY_MS;
  const highest = highestOf(items);
  const words = (row: UsageRow): string =>
    `${row.key}: ${describeUsd(row)}, ${count(row.tokens)} tokens, ${runningTime(row.containerMs)} of container time`;
  return (
    <div>
      <small>{dollars(highest)}</small>
      <svg
        class="chart"
        role="img"
        aria-label={`Dollars by day. ${items.map(words).join(". ")}`}
        viewBox={`0 0 ${placeOf(until) + 1} 100`}
        preserveAspectRatio="none"
      >
        {items.map((row) => {
          // A day with only unpriced tokens, or only container time, still shows.
          const height = Math.max(highest && (100 * usdOf(row)) / highest, 1.5);
          return (
            <rect key={row.key} x={placeOf(row.key ?? since) + 0.1} y={100 - height} width={0.8} height={height}>
              <title>{words(row)}</title>
            </rect>
          );
        })}
      </svg>
      <div class="row">
        <small class="grow">{since}</small>
        <small>{until} (UTC)</small>
      </div>
    </div>
  );
}

/** A bar for each model, repository, person or label. */
export function Bars({ query, by }: { query: Read<UsageRow[]>; by: UsageGroup }): JSX.Element {
  const highest = highestOf(query.data ?? []);
  return (
    <Rows query={query} label={`Usage by ${by}`} empty="Nothing in these days.">
      {(row) => (
        <li key={row.key}>
          <div class="grow verbatim">
            <div class="row">
              <span class="grow">{row.key ?? "None"}</span>
              <b>{describeUsd(row)}</b>
            </div>
            <meter aria-label={`Dollars for ${row.key ?? "none"}`} value={highest && usdOf(row) / highest} />
            <Facts
              of={[
                `${count(row.inputTokens - row.cacheReadTokens - row.cacheWriteTokens)} input`,
                `${count(row.cacheReadTokens)} cache read`,
                `${count(row.cacheWriteTokens)} cache write`,
                `${count(row.outputTokens)} output`,
                by !== "model" && `${runningTime(row.containerMs)} of container time`,
              ]}
            />
          </div>
        </li>
      )}
    </Rows>
  );
}

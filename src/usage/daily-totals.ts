import type { Database } from "../objects/database.ts";
import { dayOf, type UsageGroup, type UsageRow, type UsageTotal } from "../protocol/api/usage.ts";
import { amountsOf, NO_COST, rounded, sum } from "../protocol/cost.ts";
import type { Page, Paging } from "../protocol/fields.ts";
import { limits } from "../protocol/limits/index.ts";
import { DAY_MS } from "../protocol/limits/units.ts";
import { type Charge, inDetail, NO_TALLY, type Tally } from "./tally.ts";

// An empty text stands for none. Container time is in the rows that have no model.
const MIGRATIONS = [
  `CREATE TABLE days (
     day TEXT NOT NULL, model TEXT NOT NULL, repo TEXT NOT NULL, person TEXT NOT NULL, labels TEXT NOT NULL,
     tokens INTEGER NOT NULL, pricedUsd REAL NOT NULL, unpricedTokens INTEGER NOT NULL, inputTokens INTEGER NOT NULL,
     cacheReadTokens INTEGER NOT NULL, cacheWriteTokens INTEGER NOT NULL, outputTokens INTEGER NOT NULL,
     containerMs INTEGER NOT NULL, PRIMARY KEY (day, model, repo, person, labels)) WITHOUT ROWID;
   CREATE TABLE months (month TEXT PRIMARY KEY, usd REAL NOT NULL)`,
];

type Counts = Tally & { readonly containerMs: number };
const NO_COUNTS: Counts = { ...NO_TALLY, containerMs: 0 };
const COLUMNS = Object.keys(NO_COUNTS) as (keyof Counts)[];
const SUMS = COLUMNS.map((column) => `total(${column}) AS ${column}`).join(", ");
const ADD = `INSERT INTO days (day, model, repo, person, labels, ${COLUMNS}) VALUES (?, ?, ?, ?, ?, ${COLUMNS.map(() => "?")})
  ON CONFLICT DO UPDATE SET ${COLUMNS.map((column) => `${column} = ${column} + excluded.${column}`)}`;
const IN_DAYS = "day BETWEEN ? AND ?";

/** Whom a sandbox's use is put down to. */
export interface Spender {
  readonly repo?: string | undefined;
  readonly person?: string | undefined;
  /** Each as `key=value`, sorted. */
  readonly labels: readonly string[];
}

export interface Days {
  readonly since: string;
  readonly until: string;
}

/** What an owner has used, by day. It names no sandbox or task, so it is small, and stays when they are deleted. */
export class DailyTotals {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
    database.migrate("daily totals", MIGRATIONS);
  }

  addCharges(charges: readonly Charge[], spender: Spender, at: number): void {
    for (const charge of charges) this.#add(at, charge.model, spender, { ...charge, containerMs: 0 });
    const add = "INSERT INTO months VALUES (?, ?) ON CONFLICT DO UPDATE SET usd = usd + excluded.usd";
    this.#database.run(add, monthOf(at), amountsOf(sum(NO_COST, charges)).usd);
  }

  /** Each day gets its own part. */
  addContainerTime(spender: Spender, from: number, to: number): void {
    for (let start = from; start < to; ) {
      const end = Math.min(to, start - (start % DAY_MS) + DAY_MS);
      this.#add(start, "", spender, { ...NO_COUNTS, containerMs: end - start });
      start = end;
    }
  }

  /** What counts against `monthlyUsd` in the month of `at`. */
  usdInMonth(at: number): number {
    return rounded(this.#database.number("SELECT usd FROM months WHERE month = ?", monthOf(at)));
  }

  total({ since, until }: Days): UsageTotal {
    return totalOf(this.#database.first(`SELECT ${SUMS} FROM days WHERE ${IN_DAYS}`, since, until) ?? NO_COUNTS);
  }

  grouped(by: UsageGroup, { since, until }: Days, paging: Paging): Page<UsageRow> {
    const [key, from] = by === "label" ? ["value", "days LEFT JOIN json_each(labels)"] : [by, "days"];
    const dearestFirst = `total(pricedUsd) + total(unpricedTokens) / ${limits.unpricedTokensPerUsd} DESC, total(containerMs) DESC`;
    return this.#database.page({
      query: `SELECT row_number() OVER (ORDER BY ${by === "day" ? "" : `${dearestFirst},`} ${key}) AS seq, ${key} AS name, ${SUMS}
        FROM ${from} WHERE ${IN_DAYS} ${by === "model" ? "AND model != ''" : ""} GROUP BY ${key}`,
      bindings: [since, until],
      order: "oldest",
      paging,
      toItem: (row: Counts & { name: string | null }) => ({ key: row.name || null, ...totalOf(row) }),
    });
  }

  #add(at: number, model: string, { repo = "", person = "", labels }: Spender, counts: Counts): void {
    const values = COLUMNS.map((column) => counts[column]);
    this.#database.run(ADD, dayOf(at), model, repo, person, JSON.stringify(labels), ...values);
    this.#database.run("DELETE FROM days WHERE day < ?", dayOf(Date.now() - limits.keptUsageDays * DAY_MS));
  }
}

function totalOf(counts: Counts): UsageTotal {
  return { ...inDetail(counts), containerMs: counts.containerMs };
}

function monthOf(time: number): string {
  return dayOf(time).slice(0, "2027-01".length);
}

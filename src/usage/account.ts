import type { Database } from "../objects/database.ts";
import { Stored } from "../objects/stored.ts";
import type { Quota } from "../protocol/api/owners.ts";
import { dayOf, type OwnPrice, type UsageMonth, type UsageQuery, type UsageReport } from "../protocol/api/usage.ts";
import { rounded } from "../protocol/cost.ts";
import { PaddockError } from "../protocol/errors.ts";
import { isoTime } from "../protocol/fields.ts";
import { limits } from "../protocol/limits/index.ts";
import { DAY_MS } from "../protocol/limits/units.ts";
import type { Containers } from "./containers.ts";
import type { DailyTotals, Spender } from "./daily-totals.ts";
import { type CallProgress, OpenCalls } from "./open-calls.ts";
import type { OwnPrices } from "./own-prices.ts";
import type { Charge } from "./tally.ts";

interface Parts {
  readonly database: Database;
  readonly totals: DailyTotals;
  readonly containers: Containers;
  readonly prices: OwnPrices;
}

/** What a model call must know of its owner before it is let through. */
export interface Terms {
  readonly prices: readonly OwnPrice[];
  readonly hasMonthlyUsd: boolean;
}

/** The model calls of all of an owner's sandboxes, held to its `monthlyUsd`. */
export class Account {
  readonly #parts: Parts;
  readonly #calls: OpenCalls<Spender>;
  readonly #quota: Stored<Pick<Quota, "monthlyUsd">>;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#calls = new OpenCalls(parts.database, (...call) => parts.totals.addCharges(...call));
    this.#quota = new Stored(parts.database, "quota", {});
  }

  terms(): Terms {
    return { prices: this.#parts.prices.list(), hasMonthlyUsd: this.#quota.value.monthlyUsd !== undefined };
  }

  quota(): Pick<Quota, "monthlyUsd"> {
    const { monthlyUsd } = this.#quota.value;
    return monthlyUsd === undefined ? {} : { monthlyUsd };
  }

  setMonthlyUsd(monthlyUsd: number | null): void {
    this.#quota.update({ monthlyUsd: monthlyUsd ?? undefined });
  }

  month(): UsageMonth {
    const now = new Date();
    this.#calls.settleForgotten(now.getTime());
    return {
      monthlyUsd: this.#quota.value.monthlyUsd,
      usedUsd: rounded(this.#parts.totals.usdInMonth(now.getTime()) + this.#calls.amounts(now.getTime()).usd),
      endsAt: isoTime(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + 1)),
    };
  }

  /** Puts a call on record, unless those under way could spend what is left. So only the last can overrun. */
  openCall(id: string, spender: Spender, progress: CallProgress): "open" | "wait" | UsageMonth {
    const { monthlyUsd } = this.#quota.value;
    if (monthlyUsd !== undefined) {
      const month = this.month();
      if (month.usedUsd >= monthlyUsd) return month;
      if (month.usedUsd + this.#calls.others(id, Date.now()).held.usd >= monthlyUsd) return "wait";
    }
    this.#calls.open(id, spender, progress, Date.now());
    return "open";
  }

  noteCall(id: string, progress: CallProgress): void {
    this.#calls.note(id, progress, Date.now());
  }

  settleCall(id: string, charges: readonly Charge[]): void {
    this.#calls.settle(id, charges, Date.now());
  }

  report({ since, until, by, ...paging }: UsageQuery): UsageReport {
    const { totals, containers } = this.#parts;
    const last = dayOf(until ?? Date.now());
    const days = { since: dayOf(since ?? Date.parse(last) - (limits.defaultUsageDays - 1) * DAY_MS), until: last };
    if (until !== undefined && days.since > last) throw new PaddockError("invalid_argument", "since: is after until.");
    const month = this.month();
    containers.countUpTo(Date.now());
    return { ...days, by, ...totals.grouped(by, days, paging), total: totals.total(days), month };
  }
}

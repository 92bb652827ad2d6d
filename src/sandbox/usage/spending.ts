import type { Database } from "../../objects/database.ts";
import { Stored } from "../../objects/stored.ts";
import { type Denial, deny } from "../../policy/decide.ts";
import type { UsedInDetail } from "../../protocol/api/usage.ts";
import { amountsOf, describeAmount, describeUnpriced, spentUnit, sum } from "../../protocol/cost.ts";
import { limits } from "../../protocol/limits/index.ts";
import { dollars } from "../../protocol/quantities.ts";
import type { Terms } from "../../usage/account.ts";
import type { Spender } from "../../usage/daily-totals.ts";
import { type CallProgress, OpenCalls } from "../../usage/open-calls.ts";
import { type Charge, inDetail, NO_TALLY, type Tally } from "../../usage/tally.ts";
import { type RemoteUsage, usageOf } from "../../usage/usage.ts";
import type { Services } from "../services.ts";

// `settled_tokens` holds what was counted before Paddock knew of models and dollars. Nothing is added to it.
const MIGRATIONS = [
  `CREATE TABLE settled_tokens (input INTEGER NOT NULL, output INTEGER NOT NULL);
   INSERT INTO settled_tokens VALUES (0, 0);
   CREATE TABLE open_calls (
     id TEXT PRIMARY KEY, heard_at INTEGER NOT NULL, input INTEGER NOT NULL, output INTEGER NOT NULL,
     estimated_input INTEGER NOT NULL, estimated_output INTEGER NOT NULL)`,
  "ALTER TABLE open_calls ADD held INTEGER DEFAULT 0",
  `UPDATE settled_tokens SET input = input + (SELECT total(estimated_input) FROM open_calls),
     output = output + (SELECT total(estimated_output) FROM open_calls);
   DROP TABLE open_calls`,
];

type Needs = Pick<Services, "env" | "database" | "record"> & { spender(): Spender; onSpent(): void };

/** What the sandbox's model calls have cost, held to its budget and to its owner's `monthlyUsd`. */
export class Spending {
  readonly #needs: Needs;
  readonly #owner: RemoteUsage;
  readonly #beforeDollars: Tally;
  readonly #settled: Stored<Tally>;
  readonly #calls: OpenCalls;
  /** Why the owner's account refused the latest call, if it did. */
  #monthRefusal: string | undefined;

  constructor(needs: Needs) {
    this.#needs = needs;
    this.#owner = usageOf(needs.env, needs.record.value.owner);
    this.#beforeDollars = countedBeforeDollars(needs.database);
    this.#settled = new Stored(needs.database, "spending", NO_TALLY);
    this.#calls = new OpenCalls(needs.database, (charges) =>
      this.#settled.update(sum(NO_TALLY, [this.#settled.value, ...charges])),
    );
    this.#upgradeBudget();
  }

  terms(): Promise<Terms> {
    return this.#owner.account.terms();
  }

  /** Puts a call on record here and with the owner, unless those under way could spend what is left. So only the last can overrun. */
  async openCall(id: string, progress: CallProgress): Promise<"open" | "wait" | Denial> {
    const { calls, held } = this.#calls.others(id, Date.now());
    if (calls >= limits.openModelCalls) {
      const reason = `A sandbox may have ${limits.openModelCalls} model calls under way. Try again when one has ended.`;
      return deny(reason, "limit_exceeded");
    }
    const refusal = this.#budgetRefusal();
    if (refusal) return deny(refusal, "budget_exceeded");
    const { budget } = this.#needs.record.value.settings;
    if (spentUnit(budget, sum(held, [held, amountsOf(this.#tally())]))) return "wait";

    this.#calls.open(id, null, progress, Date.now());
    const answer = await this.#owner.account.openCall(id, this.#needs.spender(), progress).catch((error: unknown) => {
      this.#calls.settle(id, [], Date.now());
      throw error;
    });
    if (answer !== "open") this.#calls.settle(id, [], Date.now());
    this.#monthRefusal = undefined;
    if (typeof answer === "string") return answer;
    this.#monthRefusal = this.#explained(
      `The owner's quota of ${dollars(answer.monthlyUsd ?? 0)} a month is spent. The deployment's admin can raise monthlyUsd.`,
    );
    return deny(this.#monthRefusal, "budget_exceeded");
  }

  noteCall(id: string, progress: CallProgress): void {
    this.#calls.note(id, progress, Date.now());
  }

  settleCall(id: string, charges: readonly Charge[]): void {
    this.#calls.settle(id, charges, Date.now());
    this.#needs.onSpent();
  }

  usage(): UsedInDetail {
    const tally = this.#tally();
    const { pricedUsd, unpricedTokens } = tally;
    return { ...inDetail(tally), ...(this.#beforeDollars.tokens > 0 && { usd: null, pricedUsd, unpricedTokens }) };
  }

  /** Why model calls are being refused, if they are. */
  refusal(): string | undefined {
    return this.#budgetRefusal() ?? this.#monthRefusal;
  }

  /** As `refusal`, for a turn that is about to begin. The owner's quota may have been raised since it last refused a call. */
  beforeTurn(): string | undefined {
    this.#monthRefusal = undefined;
    return this.#budgetRefusal();
  }

  #budgetRefusal(): string | undefined {
    const { budget } = this.#needs.record.value.settings;
    const unit = spentUnit(budget, amountsOf(this.#tally()));
    if (!unit) return undefined;
    const reason = `This sandbox's budget of ${describeAmount(budget?.[unit] ?? 0, unit)} is spent. Its owner can raise budget.${unit}, as with \`paddock budget\`.`;
    return unit === "usd" ? this.#explained(reason) : reason;
  }

  #explained(reason: string): string {
    const { unpricedTokens } = this.#tally();
    return unpricedTokens > 0 ? `${reason} ${describeUnpriced(unpricedTokens)} An admin can set its price.` : reason;
  }

  #tally(): Tally {
    return sum(NO_TALLY, [this.#beforeDollars, this.#settled.value, ...this.#calls.charges(Date.now())]);
  }

  /** A sandbox that 0.1.0 stored with no budget gets the default, on top of what it has used. */
  #upgradeBudget(): void {
    const { record } = this.#needs;
    const { format, settings } = record.value;
    if (format !== undefined) return;
    const budget = settings.budget ?? { tokens: this.#tally().tokens + limits.defaultBudgetTokens };
    record.update({ format: 2, settings: { ...settings, budget } });
  }
}

/** These count against a budget in tokens, and not against one in dollars. */
function countedBeforeDollars(database: Database): Tally {
  database.migrate("token ledger", MIGRATIONS);
  const query = "SELECT input AS inputTokens, output AS outputTokens, input + output AS tokens FROM settled_tokens";
  return { ...NO_TALLY, ...database.first<Partial<Tally>>(query) };
}

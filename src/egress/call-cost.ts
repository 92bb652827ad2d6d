import { type ModelUse, tokensOf } from "../metering/model-use.ts";
import { UsageReader } from "../metering/usage-reader.ts";
import { type Amounts, amountsOf, difference, NO_COST, sum } from "../protocol/cost.ts";
import { limits } from "../protocol/limits/index.ts";
import type { CallProgress } from "../usage/open-calls.ts";
import type { PriceList } from "../usage/price-list.ts";
import type { Charge } from "../usage/tally.ts";
import type { AskedModel } from "./asked-model.ts";

// An estimate errs high, so that hiding a call's usage never pays.
const BYTES_PER_TOKEN = 2;
const EVENT_BYTES_PER_TOKEN = 20;

export interface CallFacts {
  readonly prices: PriceList;
  readonly asked: AskedModel;
  /** Whether a success is bound to have used tokens. */
  readonly expectsUsage: boolean;
  /** The body's size says nothing of how much it holds. */
  readonly compressed: boolean;
}

/** What one model call has cost, may yet cost, and is taken to have cost if its reply does not say. */
export class CallCost {
  /** Undefined until the request's size is known. */
  requestBytes: number | undefined;
  responseBytes = 0;
  readonly #facts: CallFacts;
  readonly #reader = new UsageReader();

  constructor(facts: CallFacts) {
    this.#facts = facts;
  }

  /** Reads a piece of the reply. Returns whether it has stated the call's input, or its whole usage. */
  feed(chunk: Uint8Array): boolean {
    const reader = this.#reader;
    const { whole, complete } = reader;
    this.responseBytes += chunk.length;
    reader.feed(chunk);
    return reader.whole.inputTokens > whole.inputTokens || (reader.complete && !complete);
  }

  /** `leastOutput` is what the provider may have written unseen. */
  progress(leastOutput: number): CallProgress {
    const stated = this.#charges(this.#reader.uses);
    return { stated, estimate: this.#charges(this.#estimate(leastOutput)), held: this.#held(stated) };
  }

  final(succeeded: boolean): Charge[] {
    this.#reader.end();
    return this.#charges(succeeded ? this.#estimate(0) : this.#reader.uses);
  }

  #charges(uses: readonly ModelUse[]): Charge[] {
    return uses.filter((use) => tokensOf([use]) > 0).map((use) => this.#facts.prices.charge(this.#named(use)));
  }

  /** The reply's word on the model wins. It may state the variant only at its end. */
  #named(use: ModelUse): ModelUse {
    const { model, variant } = this.#facts.asked.choice;
    const isStated = use.model !== undefined && this.#reader.complete;
    return { ...use, model: use.model ?? model, variant: use.variant ?? (isStated ? undefined : variant) };
  }

  #held(stated: readonly Charge[]): Amounts | undefined {
    const { prices, compressed, expectsUsage } = this.#facts;
    const { whole } = this.#reader;
    if (!expectsUsage) return { tokens: 0, usd: 0 };
    // No text has more tokens than bytes, and the dearest input is what a cache keeps for an hour.
    const bytes = compressed ? undefined : this.requestBytes;
    const unstated = bytes !== undefined && { inputTokens: bytes, cacheWriteTokens: bytes, cacheWrite1hTokens: bytes };
    const input = whole.inputTokens > 0 ? whole : unstated;
    if (!input) return undefined;
    const worst = this.#named({ ...whole, ...input, outputTokens: limits.modelAnswerTokens, statedUsd: undefined });
    const usd = worst.model === undefined ? prices.dearest(worst) : amountsOf(prices.charge(worst)).usd;
    return difference({ tokens: tokensOf([worst]), usd }, amountsOf(sum(NO_COST, stated)));
  }

  /** What is stated, where that is final. */
  #estimate(leastOutput: number): ModelUse[] {
    const { whole, uses, complete, deferred, streamed, answerBytes } = this.#reader;
    if (complete || !this.#facts.expectsUsage) return uses;
    // Most of a stream's bytes are the frames of its events, so the answer in them is measured apart.
    const seen = streamed
      ? Math.max(answerBytes / BYTES_PER_TOKEN, this.responseBytes / EVENT_BYTES_PER_TOKEN)
      : this.responseBytes / BYTES_PER_TOKEN;
    const output = deferred ? limits.modelAnswerTokens : Math.max(leastOutput, seen, whole.outputTokens);
    const inputTokens = whole.inputTokens || Math.ceil((this.requestBytes ?? 0) / BYTES_PER_TOKEN);
    const outputTokens = Math.ceil(Math.min(output, limits.modelAnswerTokens));
    return [{ ...whole, inputTokens, outputTokens, statedUsd: undefined }];
  }
}

import { Mutex } from "async-mutex";
import { inBackground } from "../objects/log.ts";
import type { TokenCounts } from "../protocol/api/egress.ts";
import { PaddockError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits/index.ts";
import { SECOND_MS } from "../protocol/limits/units.ts";
import type { CallProgress } from "../sandbox/egress/token-usage.ts";
import { UsageReader } from "./usage-reader.ts";

// An estimate errs high, so that hiding a call's usage never pays.
const BYTES_PER_TOKEN = 2;
const EVENT_BYTES_PER_TOKEN = 20;
const TOKENS_PER_SECOND = 200;

const HEARTBEAT_MS = limits.meterSilenceMs / 3;
/** At most. Calls that wait ask at different moments, or only one of them would get in each time. */
const ASK_AGAIN_MS = SECOND_MS;

interface Options {
  /** Puts the call on record. False if it must wait for others. */
  open(progress: CallProgress): Promise<boolean>;
  send(): Promise<Response>;
  /** Whether a success is bound to have used tokens. */
  readonly expectsUsage: boolean;
  /** The size of the request's body, or a promise of it if that shows only as the body is sent. */
  readonly requestBytes: number | Promise<number>;
  /** The body's size says nothing of how much it holds. */
  readonly compressed: boolean;
  note(progress: CallProgress): Promise<void>;
  settle(counts: TokenCounts): Promise<void>;
}

/**
 * One call to a model provider. It reads the reply at the provider's pace, whatever the caller does,
 * and records each count before the caller can see it.
 */
export class MeteredCall {
  readonly reply: Promise<Response>;
  /** Resolves when the call is over. */
  readonly ended: Promise<{ usage: TokenCounts; responseBytes: number }>;
  readonly #options: Options;
  #startedAt = Date.now();
  /** Keeps a heartbeat from arriving after the final count. */
  readonly #inOrder = new Mutex();
  #reader = new UsageReader(null);
  #succeeded = false;
  #bytes = 0;
  #requestBytes: number | undefined;
  #isOpen = false;
  /** Unset once the caller is gone. */
  #out: ReadableStreamDefaultController<Uint8Array> | undefined;

  constructor(options: Options) {
    this.#options = options;
    const { requestBytes } = options;
    if (typeof requestBytes === "number") this.#requestBytes = requestBytes;
    else inBackground("metering a call", this.#awaitSize(requestBytes));
    const { promise, resolve, reject } = Promise.withResolvers<Response>();
    this.reply = promise;
    this.ended = this.#run(resolve)
      .catch((error: unknown) => {
        reject(error);
        this.#out?.error(error);
      })
      .then(() => ({ usage: this.#finalCounts(), responseBytes: this.#bytes }));
  }

  async #run(answer: (reply: Response) => void): Promise<void> {
    await this.#open();
    this.#isOpen = true;
    const heartbeat = setInterval(() => inBackground("metering a call", this.#note()), HEARTBEAT_MS);
    try {
      const response = await this.#options.send();
      if (!response.body) return answer(response);
      this.#succeeded = response.ok;
      this.#reader = new UsageReader(response.headers.get("content-type"));
      answer(this.#relay(response));
      for await (const chunk of response.body) {
        this.#bytes += chunk.length;
        const before = this.#reader.tokens;
        this.#reader.feed(chunk);
        if (this.#reader.tokens > before) await this.#note();
        this.#pass(chunk);
      }
    } finally {
      this.#isOpen = false;
      clearInterval(heartbeat);
      this.#reader.end();
      await this.#inOrder.runExclusive(() => this.#options.settle(this.#finalCounts()));
    }
    this.#out?.close();
  }

  /** Until its size is on record, this call holds the whole budget and the others wait. */
  async #awaitSize(size: Promise<number>): Promise<void> {
    this.#requestBytes = await size;
    if (this.#isOpen) await this.#note();
  }

  /** The wait is here, and not in the sandbox's object, so that it ends with its caller. */
  async #open(): Promise<void> {
    const deadline = Date.now() + limits.budgetWaitMs;
    while (!(await this.#options.open(this.#progress()))) {
      if (Date.now() >= deadline) {
        const message =
          "Other model calls hold the rest of this sandbox's budget. Try again, or raise its budget.tokens.";
        throw new PaddockError("unavailable", message);
      }
      await scheduler.wait(ASK_AGAIN_MS * Math.random());
      this.#startedAt = Date.now();
    }
  }

  #relay(response: Response): Response {
    const body = new ReadableStream<Uint8Array>(
      {
        start: (controller) => {
          this.#out = controller;
        },
        cancel: () => {
          this.#out = undefined;
        },
      },
      new ByteLengthQueuingStrategy({ highWaterMark: limits.modelReplyBytes }),
    );
    const reply = new Response(body, response);
    // Reading has undone these encodings.
    if (/^(gzip|br)$/.test(reply.headers.get("content-encoding") ?? "")) reply.headers.delete("content-encoding");
    reply.headers.delete("content-length");
    return reply;
  }

  #pass(chunk: Uint8Array): void {
    this.#out?.enqueue(chunk);
    if ((this.#out?.desiredSize ?? 0) >= 0) return;
    this.#out?.error(new Error("The caller has stopped reading."));
    this.#out = undefined;
  }

  #note(): Promise<void> {
    const progress = this.#progress();
    return this.#inOrder.runExclusive(() => this.#options.note(progress));
  }

  #progress(): CallProgress {
    // The provider may work on unseen until the next heartbeat is due.
    const unseen = ((Date.now() - this.#startedAt + HEARTBEAT_MS) / SECOND_MS) * TOKENS_PER_SECOND;
    return { stated: this.#reader.counts, estimate: this.#estimate(unseen), held: this.#held() };
  }

  #held(): number | undefined {
    const { inputTokens, outputTokens } = this.#reader.counts;
    const output = Math.max(limits.modelAnswerTokens - outputTokens, 0);
    if (inputTokens > 0) return output;
    // No text has more tokens than bytes.
    return this.#options.compressed || this.#requestBytes === undefined ? undefined : this.#requestBytes + output;
  }

  #finalCounts(): TokenCounts {
    return this.#succeeded ? this.#estimate(0) : this.#reader.counts;
  }

  /** The stated counts, where they are final. */
  #estimate(leastOutput: number): TokenCounts {
    const { counts, complete, deferred, streamed, answerBytes } = this.#reader;
    if (complete || !this.#options.expectsUsage) return counts;
    // Most of a stream's bytes are the frames of its events, so the answer in them is measured apart.
    const seen = streamed
      ? Math.max(answerBytes / BYTES_PER_TOKEN, this.#bytes / EVENT_BYTES_PER_TOKEN)
      : this.#bytes / BYTES_PER_TOKEN;
    const output = deferred ? limits.modelAnswerTokens : Math.max(leastOutput, seen, counts.outputTokens);
    return {
      inputTokens: counts.inputTokens || Math.ceil((this.#requestBytes ?? 0) / BYTES_PER_TOKEN),
      outputTokens: Math.ceil(Math.min(output, limits.modelAnswerTokens)),
    };
  }
}

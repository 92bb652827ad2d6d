import { Mutex } from "async-mutex";
import { inBackground } from "../objects/log.ts";
import { PaddockError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits/index.ts";
import { SECOND_MS } from "../protocol/limits/units.ts";
import type { CallProgress } from "../usage/open-calls.ts";
import type { Charge } from "../usage/tally.ts";
import { CallCost, type CallFacts } from "./call-cost.ts";

/** Faster than models write, so that an estimate errs high. */
const TOKENS_PER_SECOND = 200;

const HEARTBEAT_MS = limits.meterSilenceMs / 3;
/** Most waits are short, as for another call's request to be read. So the pauses begin short, and double. */
const FIRST_PAUSE_MS = 25;
const LONGEST_PAUSE_MS = SECOND_MS;

interface Options extends CallFacts {
  /** Puts the call on record. False if it must wait for others. */
  open(progress: CallProgress): Promise<boolean>;
  send(): Promise<Response>;
  /** The size of the request's body, or a promise of it if that shows only as the body is sent. */
  readonly requestBytes: number | Promise<number>;
  note(progress: CallProgress): Promise<void>;
  settle(charges: readonly Charge[]): Promise<void>;
}

/**
 * One call to a model provider. It reads the reply at the provider's pace, whatever the caller does,
 * and records the usage before the caller can see it.
 */
export class MeteredCall {
  readonly reply: Promise<Response>;
  /** Resolves when the call is over. */
  readonly ended: Promise<{ charges: readonly Charge[]; responseBytes: number }>;
  readonly #options: Options;
  #startedAt = Date.now();
  /** Keeps a heartbeat from arriving after the final count. */
  readonly #inOrder = new Mutex();
  readonly #cost: CallCost;
  #charges: readonly Charge[] = [];
  #isOpen = false;
  /** Unset once the caller is gone. */
  #out: ReadableStreamDefaultController<Uint8Array> | undefined;

  constructor(options: Options) {
    this.#options = options;
    this.#cost = new CallCost(options);
    const { requestBytes, asked } = options;
    if (typeof requestBytes === "number") this.#cost.requestBytes = requestBytes;
    else inBackground("metering a call", this.#awaitSize(requestBytes));
    // Until its model is on record, this call holds what the dearest one would cost.
    inBackground(
      "metering a call",
      asked.read.then(() => this.#note()),
    );
    const { promise, resolve, reject } = Promise.withResolvers<Response>();
    this.reply = promise;
    this.ended = this.#run(resolve)
      .catch((error: unknown) => {
        reject(error);
        this.#out?.error(error);
      })
      .then(() => ({ charges: this.#charges, responseBytes: this.#cost.responseBytes }));
  }

  async #run(answer: (reply: Response) => void): Promise<void> {
    await this.#open();
    this.#isOpen = true;
    const heartbeat = setInterval(() => inBackground("metering a call", this.#note()), HEARTBEAT_MS);
    let succeeded = false;
    try {
      const response = await this.#options.send();
      if (!response.body) return answer(response);
      succeeded = response.ok;
      answer(this.#relay(response));
      for await (const chunk of response.body) {
        if (this.#cost.feed(chunk)) await this.#note();
        this.#pass(chunk);
      }
    } finally {
      this.#isOpen = false;
      clearInterval(heartbeat);
      this.#charges = this.#cost.final(succeeded);
      await this.#inOrder.runExclusive(() => this.#options.settle(this.#charges));
    }
    this.#out?.close();
  }

  /** Until its size is on record, this call holds the whole budget and the others wait. */
  async #awaitSize(size: Promise<number>): Promise<void> {
    this.#cost.requestBytes = await size;
    await this.#note();
  }

  /** The wait is here, and not in the sandbox's object, so that it ends with its caller. */
  async #open(): Promise<void> {
    const deadline = Date.now() + limits.budgetWaitMs;
    for (let pause = FIRST_PAUSE_MS; !(await this.#options.open(this.#progress())); pause *= 2) {
      if (Date.now() >= deadline) {
        const message =
          "Other model calls hold the rest of this sandbox's budget, or of its owner's monthlyUsd. Try again, or raise it.";
        throw new PaddockError("unavailable", message);
      }
      // Calls that wait ask at different moments, or only one of them would get in each time.
      await scheduler.wait(Math.min(pause, LONGEST_PAUSE_MS) * Math.random());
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

  async #note(): Promise<void> {
    if (!this.#isOpen) return;
    const progress = this.#progress();
    await this.#inOrder.runExclusive(() => this.#options.note(progress));
  }

  #progress(): CallProgress {
    // The provider may work on unseen until the next heartbeat is due.
    const unseen = ((Date.now() - this.#startedAt + HEARTBEAT_MS) / SECOND_MS) * TOKENS_PER_SECOND;
    return this.#cost.progress(unseen);
  }
}

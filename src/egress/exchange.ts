import { despiteResets } from "../objects/calls.ts";
import { logError } from "../objects/log.ts";
import type { Permit } from "../policy/decide.ts";
import type { PushAttempt } from "../policy/push-rules.ts";
import { sum } from "../protocol/cost.ts";
import { type ErrorCode, PaddockError } from "../protocol/errors.ts";
import { inDetail, NO_TALLY } from "../usage/tally.ts";
import { asByteStream, counted, statedLength } from "./counting.ts";
import { outbound } from "./forward.ts";
import { inspectPush } from "./git-guard.ts";
import { lfsDownloadBatch } from "./lfs-guard.ts";
import { type Accounts, callModel } from "./model-call.ts";
import { discard, refusal } from "./refusals.ts";
import { RemoteRefs } from "./remote-refs.ts";
import { RequestRecord, type Sender } from "./request-record.ts";

/** A reply that streams for longer is reported twice, so that its status shows meanwhile. */
const EARLY_REPORT_MS = 500;

/** A request that was admitted can still be refused, for its body or for the calls beside it. */
const REFUSALS = new Set<ErrorCode>(["egress_denied", "invalid_argument", "budget_exceeded", "limit_exceeded"]);

interface Options extends Sender {
  readonly request: Request;
  waitUntil(work: Promise<unknown>): void;
  accounts(): Accounts;
  judgePush(attempt: PushAttempt): Promise<(string | undefined)[]>;
  /** Sends a request that has been let through. */
  deliver(request: Request, permit: Permit): Promise<Response>;
}

/** One request of a container's, from the decision to the last byte of its reply. */
export class Exchange {
  readonly #options: Options;
  readonly #record: RequestRecord;
  /** Present while there is more to learn after the reply has begun. */
  #streaming: Promise<void> | undefined;
  #requestBytes: number | Promise<number> = 0;

  constructor(options: Options) {
    this.#options = options;
    this.#record = new RequestRecord(options, options.request);
  }

  /** Never throws: an uncaught error would reach the container as an empty reply. */
  reply(): Promise<Response> {
    const reply = this.#answer()
      .catch((error: unknown) => this.#fail(error))
      .then((response) => {
        this.#record.noteReply(response);
        return response;
      });
    // From the start, so that a caller who hangs up escapes neither the log nor the meter.
    this.#options.waitUntil(reply.then(() => this.#report()));
    return reply;
  }

  async #answer(): Promise<Response> {
    const { request, egress, deliver, judgePush } = this.#options;
    const attempt = { method: request.method, url: request.url, upgrade: request.headers.has("upgrade") };
    const verdict = await despiteResets(() => egress.admit(attempt, this.#record.entry));
    this.#record.note({ decision: verdict.decision, rule: verdict.rule });
    if (verdict.decision === "denied") {
      await discard(request.body);
      throw new PaddockError(verdict.code, verdict.reason);
    }

    const checked = verdict.push
      ? await inspectPush(request, {
          policy: verdict.push,
          remote: new RemoteRefs(verdict, deliver),
          judge: judgePush,
        })
      : { body: verdict.lfsBatch ? await lfsDownloadBatch(request) : request.body };
    if ("refusal" in checked) {
      this.#record.note({ decision: "denied", reason: checked.reason });
      return checked.refusal;
    }
    const leaving = outbound(request, verdict, checked.body && this.#countRequest(checked.body));
    if (verdict.metered) return this.#meter(leaving, verdict);
    const response = await deliver(leaving, verdict);
    if (response.status === 401) this.#explainMissingCredential(verdict);
    return this.#countReply(response, verdict);
  }

  /** Given the upstream's own 401, git or npm would ask for a password that nobody inside has. */
  #explainMissingCredential({ anonymous, grantAdvice }: Permit): void {
    const why = anonymous ? "Its token is only for git on its own checkouts." : grantAdvice;
    if (!why) return;
    const message = `${this.#record.entry.host} wants a credential, and this sandbox sent none. ${why}`;
    throw new PaddockError("egress_denied", message);
  }

  #countRequest(source: ReadableStream): ReadableStream {
    const stated = this.#record.entry.requestBytes;
    if (stated !== undefined) {
      this.#requestBytes = stated;
      return source;
    }
    const { body, ended } = counted(source);
    this.#requestBytes = ended.then((requestBytes) => {
      this.#record.note({ requestBytes });
      return requestBytes;
    });
    return body;
  }

  /** A body that states its length is not touched, nor a compressed one, which reading would unpack. */
  #countReply(response: Response, { sentByCode }: Permit): Response {
    if (!response.body || statedLength(response) !== undefined || response.headers.has("content-encoding")) {
      return response;
    }
    const { body, ended } = counted(sentByCode ? asByteStream(response.body) : response.body);
    this.#streaming = ended.then((responseBytes) => this.#record.note({ responseBytes }));
    return new Response(body, response);
  }

  async #meter(request: Request, permit: Permit): Promise<Response> {
    const { accounts, deliver } = this.#options;
    const call = await callModel({
      id: this.#record.entry.id,
      request,
      requestBytes: this.#requestBytes,
      permit,
      accounts: accounts(),
      send: (leaving) => deliver(leaving, permit),
    });
    this.#streaming = call.ended.then(({ charges, responseBytes }) => {
      const { inputTokens, outputTokens, usd } = inDetail(sum(NO_TALLY, charges));
      this.#record.note({ usage: { inputTokens, outputTokens }, usd, model: charges.at(-1)?.model, responseBytes });
    });
    return call.reply;
  }

  #fail(cause: unknown): Response {
    const { host, decision, rule } = this.#record.entry;
    let error = PaddockError.from(cause);
    if (!error) {
      // What a rule's own code throws may quote its secret, so only the kind of error is kept.
      logError("an outbound request failed", cause instanceof Error ? cause.name : "unknown", { host, rule });
      error =
        decision === "allowed"
          ? new PaddockError(
              "upstream_failed",
              `Paddock got no reply from ${rule ? `the upstream of rule "${rule}" for ` : ""}${host}.`,
            )
          : new PaddockError("unavailable", `Paddock could not check this request to ${host}. Try again.`);
    }
    this.#record.note({ reason: error.message, ...(REFUSALS.has(error.code) && { decision: "denied" }) });
    return refusal(this.#options.request, error);
  }

  async #report(): Promise<void> {
    if (this.#streaming) {
      const early = setTimeout(() => this.#options.waitUntil(this.#record.report()), EARLY_REPORT_MS);
      await this.#streaming;
      clearTimeout(early);
    }
    await this.#record.report();
  }
}

import { Buffer } from "node:buffer";
import { inBackground } from "../objects/log.ts";
import type { WebhookEvent } from "../protocol/api/webhooks.ts";
import { messageOf } from "../protocol/errors.ts";
import { sha256Hex } from "../protocol/ids.ts";
import { limits } from "../protocol/limits/index.ts";
import { HOUR_MS, MINUTE_MS, SECOND_MS } from "../protocol/limits/units.ts";
import type { Deliveries, Pending } from "./deliveries.ts";
import type { Receivers } from "./receivers.ts";
import { type Outcome, signedPost } from "./signed-post.ts";

/** The pause after each failed attempt. Together they outlast a receiver that is down for a day. */
const PAUSES_MS = [
  ...[2, 10].map((count) => count * SECOND_MS),
  ...[1, 5, 30].map((count) => count * MINUTE_MS),
  ...[2, 5, 10, 10].map((count) => count * HOUR_MS),
];
/** With this status a receiver asks for no more attempts. */
const GONE = 410;

interface Event {
  /** A repeat with the same id is not delivered again. */
  readonly id: string;
  readonly type: WebhookEvent;
  readonly timestamp: string;
  readonly data: { readonly id: string };
}

interface Dependencies {
  readonly receivers: Receivers;
  readonly deliveries: Deliveries;
  readonly alarms: Pick<DurableObjectStorage, "setAlarm">;
}

/** Delivers each event at least once. A webhook is sent one request at a time, and none waits for another. */
export class Outbox {
  readonly #deps: Dependencies;
  /** The webhooks that have a request under way. */
  readonly #busy = new Set<string>();

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  /** The event is stored when this resolves. It waits for no receiver. */
  async publish({ id, type, timestamp, data }: Event): Promise<void> {
    const { receivers, deliveries } = this.#deps;
    // The id goes into a header and into the signed text, which a dot in it would make ambiguous.
    const messageId = `msg_${(await sha256Hex(id)).slice(0, 32)}`;
    const subscribed = receivers.list().filter(({ events }) => events?.includes(type) ?? true);
    if (subscribed.length === 0) return;
    const body = Buffer.from(JSON.stringify({ type, timestamp, data }));
    for (const { name } of subscribed) deliveries.add(name, { id: messageId, type, task: data.id, body });
    await this.sendDue();
  }

  /** Starts what is due, and sets the alarm for what is not. */
  async sendDue(): Promise<void> {
    const { receivers, deliveries, alarms } = this.#deps;
    const wakeTimes = receivers.list().flatMap(({ name }) => {
      const next = deliveries.next(name);
      if (!next) return [];
      if (!this.#busy.has(name)) {
        if (next.dueAt > Date.now()) return [next.dueAt];
        inBackground("sending a webhook", this.#attempt(name, next));
      }
      // An attempt calls `sendDue` when it ends. This alarm is in case the object is reset before then.
      return [Date.now() + limits.webhookReplyMs];
    });
    if (wakeTimes.length > 0) await alarms.setAlarm(Math.min(...wakeTimes));
  }

  async #attempt(name: string, pending: Pending): Promise<void> {
    const { receivers, deliveries } = this.#deps;
    const pause = PAUSES_MS[pending.attempts];
    this.#busy.add(name);
    try {
      const body = deliveries.begin(pending, Date.now() + (pause ?? 0));
      const outcome = await receivers.withSecret(name).then(
        (receiver) => signedPost(receiver, pending.id, body),
        (error: unknown): Outcome => ({ reason: messageOf(error) }),
      );
      const isOver = outcome.reason === undefined || outcome.responseStatus === GONE || pause === undefined;
      if (isOver) deliveries.end(pending.seq, outcome);
      else deliveries.retry(pending.seq, outcome, Date.now() + pause);
    } finally {
      this.#busy.delete(name);
    }
    await this.sendDue();
  }
}

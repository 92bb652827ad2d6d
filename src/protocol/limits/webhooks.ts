import { MIB, SECOND_MS } from "./units.ts";

export const webhookLimits = {
  /** Webhooks of one owner. */
  webhooks: 10,
  /** A webhook's URL. */
  webhookUrlChars: 2000,
  /** The body of one event. A larger one is listed as a failed delivery. */
  webhookBodyBytes: 8 * MIB,
  /** The bodies of all of an owner's pending deliveries. Past it, the oldest deliveries fail. */
  webhookOutboxBytes: 256 * MIB,
  /** Pending deliveries of one webhook, past which the oldest fails. As many finished ones stay listed. */
  webhookDeliveries: 1000,
  /** How long a receiver has to answer. */
  webhookReplyMs: 20 * SECOND_MS,
} as const;

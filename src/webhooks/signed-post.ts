import { Buffer } from "node:buffer";
import { createHmac, randomBytes } from "node:crypto";
import { inTime } from "../objects/deadline.ts";
import { messageOf } from "../protocol/errors.ts";
import { limits } from "../protocol/limits/index.ts";
import { SECOND_MS } from "../protocol/limits/units.ts";

// The secret's form, the headers and the signature are those of the Standard Webhooks specification.
const SECRET_PREFIX = "whsec_";

export interface Receiver {
  readonly url: string;
  readonly secret: string;
}

export interface Outcome {
  readonly responseStatus?: number | undefined;
  /** Absent for a success. */
  readonly reason?: string | undefined;
}

export function newSecret(): string {
  return `${SECRET_PREFIX}${randomBytes(32).toString("base64")}`;
}

/** One attempt. Only the reply's status is kept, so that a webhook cannot be used to read a server. */
export async function signedPost({ url, secret }: Receiver, id: string, body: Uint8Array): Promise<Outcome> {
  const seconds = Math.floor(Date.now() / SECOND_MS);
  const key = Buffer.from(secret.slice(SECRET_PREFIX.length), "base64");
  const headers = {
    "content-type": "application/json",
    "user-agent": "Paddock",
    "webhook-id": id,
    "webhook-timestamp": String(seconds),
    "webhook-signature": `v1,${createHmac("sha256", key).update(`${id}.${seconds}.`).update(body).digest("base64")}`,
  };
  try {
    const response = await inTime(limits.webhookReplyMs, (signal) =>
      fetch(new Request(url, { method: "POST", headers, body, redirect: "manual", signal })),
    );
    await Promise.allSettled([response.body?.cancel()]);
    const { ok, status } = response;
    const hint = status >= 300 && status < 400 ? " Redirects are not followed." : "";
    return { responseStatus: status, reason: ok ? undefined : `The receiver answered ${status}.${hint}` };
  } catch (error) {
    // The runtime's message may quote the URL, whose path can be a secret.
    return { reason: `The receiver did not answer: ${messageOf(error).replaceAll(/https?:\/\/\S+/g, "its URL")}` };
  }
}

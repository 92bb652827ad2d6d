import type { Job } from "../../objects/jobs.ts";
import { logError } from "../../objects/log.ts";
import type { GitHubDelivery } from "../../protocol/api/github.ts";
import { messageOf, PaddockError } from "../../protocol/errors.ts";
import { isoTime } from "../../protocol/fields.ts";
import { randomId, sha256Hex } from "../../protocol/ids.ts";
import { jsonIfAny } from "../../protocol/json-if-any.ts";
import { limits } from "../../protocol/limits/index.ts";
import { validate } from "../../protocol/validate.ts";
import { retryTime, type Services } from "../services.ts";
import type { Action } from "./actions.ts";
import type { DeliveryContext, Outcome } from "./carry-out.ts";
import type { Connection } from "./connection.ts";
import type { Deliveries } from "./deliveries.ts";
import { type Event, envelope, readEvent } from "./events.ts";

/** A request to the hook. Its signature covers only its body. */
export interface Post {
  readonly id: string;
  readonly event: string;
  readonly signature: string;
  readonly body: string;
  readonly origin: string;
}

type Needs = Pick<Services, "jobs"> & {
  readonly connection: Pick<Connection, "verify">;
  readonly deliveries: Deliveries;
  plan(event: Event): Promise<Action>;
  carryOut(action: Action, context: DeliveryContext): Promise<Outcome>;
};

/** Keeps each delivery and answers at once, since GitHub waits 10 s and never tries again. A job does the rest. */
export class Inbox {
  readonly #needs: Needs;
  readonly #job: Job;

  constructor(needs: Needs) {
    this.#needs = needs;
    this.#job = needs.jobs.define("delivery", (id) => this.#attempt(id));
  }

  async receive({ id, event: kind, signature, body, origin }: Post): Promise<void> {
    const { connection, deliveries } = this.#needs;
    await connection.verify(body, signature);
    if (!id || !kind || `${id}${kind}`.length > limits.nameChars) {
      throw new PaddockError("invalid_argument", "The headers X-GitHub-Delivery and X-GitHub-Event are needed.");
    }
    const { listed, event } = read(kind, body);
    // An app and a webhook may both send an event, and anyone who has seen a delivery can send it under a new id.
    const fingerprint = await sha256Hex(JSON.stringify(event ?? id));
    // One that failed can be sent again from GitHub's page.
    if ((deliveries.get(id)?.status ?? "failed") !== "failed") return;
    const delivery = { ...listed, id, at: isoTime(Date.now()) };
    const duplicate = deliveries.duplicateOf(fingerprint);
    if (!event) return deliveries.add(delivery);
    if (duplicate)
      return deliveries.add({ ...delivery, status: "ignored", reason: `It repeats delivery ${duplicate}.` });
    if (deliveries.isFull) throw new PaddockError("limit_exceeded", "Too many deliveries are pending.");
    deliveries.add(delivery, { event, fingerprint, origin, key: randomId(), failures: 0 });
    await this.#job.schedule(Date.now(), id);
  }

  async #attempt(id: string): Promise<number | undefined> {
    const { deliveries, plan, carryOut } = this.#needs;
    let pending = deliveries.pending(id);
    if (!pending) return undefined;
    try {
      const action = pending.action ?? (await plan(pending.event));
      pending = { ...pending, action };
      deliveries.update(id, { status: "pending" }, pending);
      deliveries.update(id, await carryOut(action, pending));
      return undefined;
    } catch (error) {
      if (!(error instanceof PaddockError)) logError("handling a delivery from GitHub failed", error);
      const failures = pending.failures + 1;
      const again = retryTime(error, failures);
      const reason = messageOf(error);
      if (again) deliveries.update(id, { status: "pending", reason }, { ...pending, failures });
      else deliveries.update(id, { status: "failed", reason });
      return again;
    }
  }
}

function read(kind: string, body: string): { listed: Omit<GitHubDelivery, "id" | "at">; event?: Event } {
  // A repository's webhook sends a form, unless it is set to send JSON.
  const payload = jsonIfAny(body.startsWith("payload=") ? String(new URLSearchParams(body).get("payload")) : body);
  const { action, repository, sender, issue, pull_request: pull } = envelope.safeParse(payload).data ?? {};
  const name = action ? `${kind}.${action}` : kind;
  const about = { event: name, repo: repository?.full_name, number: (issue ?? pull)?.number, sender: sender?.login };
  try {
    validate(envelope, payload);
    const event = readEvent(name, payload);
    if (typeof event === "string") return { listed: { ...about, status: "ignored", reason: event } };
    return { listed: { ...about, status: "pending" }, event };
  } catch (error) {
    if (!(error instanceof PaddockError)) throw error;
    return {
      listed: { ...about, status: "failed", reason: `The payload is not as GitHub describes it. ${error.message}` },
    };
  }
}

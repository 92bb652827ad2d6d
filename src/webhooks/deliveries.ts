import type { Database } from "../objects/database.ts";
import type { WebhookDelivery, WebhookEvent } from "../protocol/api/webhooks.ts";
import { isoTime, type Page, type Paging } from "../protocol/fields.ts";
import { limits } from "../protocol/limits/index.ts";
import { Bodies } from "./bodies.ts";
import type { Outcome } from "./signed-post.ts";

// A delivery with a `due_at` is pending. One without has failed if it has a `reason`, and else was delivered.
const MIGRATIONS = [
  `CREATE TABLE deliveries (
     seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL, webhook TEXT NOT NULL, type TEXT NOT NULL,
     task TEXT NOT NULL, created_at INTEGER NOT NULL, due_at INTEGER, ended_at INTEGER,
     attempts INTEGER NOT NULL DEFAULT 0, attempted_at INTEGER, response_status INTEGER, reason TEXT,
     UNIQUE (id, webhook));
   CREATE INDEX deliveries_by_due ON deliveries (webhook, due_at)`,
];

interface Row {
  readonly id: string;
  readonly type: WebhookEvent;
  readonly task: string;
  readonly created_at: number;
  readonly due_at: number | null;
  readonly attempts: number;
  readonly attempted_at: number | null;
  readonly response_status: number | null;
  readonly reason: string | null;
}

export interface Pending {
  readonly seq: number;
  readonly id: string;
  readonly attempts: number;
  readonly dueAt: number;
}

interface Message {
  readonly id: string;
  readonly type: WebhookEvent;
  readonly task: string;
  readonly body: Uint8Array;
}

const OUTBOX_FULL = { reason: "Too many deliveries were pending, and this was the oldest." };
const TOO_LARGE = { reason: `The event is over ${limits.webhookBodyBytes} bytes. Read the task through the API.` };

/** What each webhook has been sent, and what it is still owed. */
export class Deliveries {
  readonly #database: Database;
  readonly #bodies: Bodies;

  constructor(database: Database) {
    this.#database = database;
    this.#bodies = new Bodies(database);
    database.migrate("webhook deliveries", MIGRATIONS);
  }

  /** Does nothing if the webhook has had this message. */
  add(webhook: string, { id, type, task, body }: Message): void {
    const added = this.#database.first<{ seq: number }>(
      `INSERT OR IGNORE INTO deliveries (id, webhook, type, task, created_at, due_at)
       VALUES (?1, ?2, ?3, ?4, ?5, ?5) RETURNING seq`,
      ...[id, webhook, type, task, Date.now()],
    );
    if (!added) return;
    if (body.length > limits.webhookBodyBytes) this.end(added.seq, TOO_LARGE);
    else this.#bodies.add(id, body);
    this.#makeRoom(webhook);
  }

  /** The webhook's pending delivery that is due first. */
  next(webhook: string): Pending | undefined {
    return this.#database.first(
      `SELECT seq, id, attempts, due_at AS dueAt FROM deliveries
       WHERE webhook = ? AND due_at IS NOT NULL ORDER BY due_at, seq LIMIT 1`,
      webhook,
    );
  }

  /** Counts an attempt before it is made, and returns its body. If the object is reset in it, it is due again at `retryAt`. */
  begin({ seq, id }: Pending, retryAt: number): Uint8Array {
    this.#database.run(
      `UPDATE deliveries SET attempts = attempts + 1, attempted_at = ?, due_at = ?, response_status = NULL, reason = NULL
       WHERE seq = ?`,
      ...[Date.now(), retryAt, seq],
    );
    return this.#bodies.read(id);
  }

  retry(seq: number, { responseStatus, reason }: Outcome, dueAt: number): void {
    this.#database.run(
      "UPDATE deliveries SET response_status = ?, reason = ?, due_at = ? WHERE seq = ? AND due_at IS NOT NULL",
      ...[responseStatus ?? null, reason ?? null, dueAt, seq],
    );
  }

  end(seq: number, { responseStatus, reason }: Outcome): void {
    const ended = this.#database.first<{ id: string; webhook: string }>(
      `UPDATE deliveries SET response_status = ?, reason = ?, due_at = NULL, ended_at = ? WHERE seq = ?
       RETURNING id, webhook`,
      ...[responseStatus ?? null, reason ?? null, Date.now(), seq],
    );
    if (!ended) return;
    this.#dropBodyIfUnused(ended.id);
    this.#database.run(
      `DELETE FROM deliveries WHERE seq IN (
         SELECT seq FROM deliveries WHERE webhook = ? AND due_at IS NULL ORDER BY ended_at DESC, seq DESC LIMIT -1 OFFSET ?)`,
      ended.webhook,
      limits.webhookDeliveries,
    );
  }

  list(webhook: string, paging: Paging): Page<WebhookDelivery> {
    const query = "SELECT * FROM deliveries WHERE webhook = ?";
    return this.#database.page({ query, bindings: [webhook], order: "newest", paging, toItem: describe });
  }

  removeAll(webhook: string): void {
    const removed = this.#database.all<{ id: string }>(
      "DELETE FROM deliveries WHERE webhook = ? RETURNING id",
      webhook,
    );
    for (const { id } of removed) this.#dropBodyIfUnused(id);
  }

  #dropBodyIfUnused(id: string): void {
    const isOwed = this.#database.first("SELECT 1 FROM deliveries WHERE id = ? AND due_at IS NOT NULL", id);
    if (!isOwed) this.#bodies.remove(id);
  }

  #makeRoom(webhook: string): void {
    const pending = "FROM deliveries WHERE due_at IS NOT NULL";
    if (this.#database.number(`SELECT count(*) ${pending} AND webhook = ?`, webhook) > limits.webhookDeliveries) {
      this.end(this.#database.number(`SELECT min(seq) ${pending} AND webhook = ?`, webhook), OUTBOX_FULL);
    }
    while (this.#bodies.totalBytes() > limits.webhookOutboxBytes) {
      this.end(this.#database.number(`SELECT min(seq) ${pending}`), OUTBOX_FULL);
    }
  }
}

function describe({ id, type, task, attempts, reason, ...row }: Row): WebhookDelivery {
  const time = (ms: number | null): string | undefined => (ms === null ? undefined : isoTime(ms));
  const ending = reason === null ? "delivered" : "failed";
  return {
    ...{ id, type, task, attempts },
    status: row.due_at === null ? ending : "pending",
    createdAt: isoTime(row.created_at),
    lastAttemptAt: time(row.attempted_at),
    nextAttemptAt: time(row.due_at),
    responseStatus: row.response_status ?? undefined,
    reason: reason ?? undefined,
  };
}

import type { Database } from "../../objects/database.ts";
import type { GitHubDelivery, GitHubDeliveryFilter } from "../../protocol/api/github.ts";
import type { Page } from "../../protocol/fields.ts";
import { limits } from "../../protocol/limits/index.ts";
import type { Action } from "./actions.ts";
import type { DeliveryContext, Outcome } from "./carry-out.ts";
import type { Event } from "./events.ts";

// Only a pending delivery has `work`, so no text of an issue's is kept for longer.
const MIGRATIONS = [
  `CREATE TABLE deliveries (
     seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, fingerprint TEXT, status TEXT NOT NULL,
     delivery TEXT NOT NULL, work TEXT);
   CREATE INDEX deliveries_by_status ON deliveries (status, seq);
   CREATE INDEX deliveries_by_fingerprint ON deliveries (fingerprint)`,
];

export interface Pending extends DeliveryContext {
  readonly event: Event;
  readonly action?: Action;
  readonly failures: number;
}

/** What GitHub has sent, and what came of it. */
export class Deliveries {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
    database.migrate("github deliveries", MIGRATIONS);
  }

  get(id: string): GitHubDelivery | undefined {
    const row = this.#database.first<{ delivery: string }>("SELECT delivery FROM deliveries WHERE id = ?", id);
    return row && JSON.parse(row.delivery);
  }

  /** Another delivery of the same event that was acted on, or is about to be. */
  duplicateOf(fingerprint: string): string | undefined {
    const query = "SELECT id FROM deliveries WHERE fingerprint = ? AND status IN ('pending', 'handled')";
    return this.#database.first<{ id: string }>(query, fingerprint)?.id;
  }

  get isFull(): boolean {
    return this.#database.number("SELECT count(*) FROM deliveries WHERE status = 'pending'") >= limits.gitHubDeliveries;
  }

  add(delivery: GitHubDelivery, pending?: Pending & { fingerprint: string }): void {
    const { id, status } = delivery;
    this.#database.run(
      "INSERT OR REPLACE INTO deliveries (id, fingerprint, status, delivery, work) VALUES (?, ?, ?, ?, ?)",
      ...[id, pending?.fingerprint ?? null, status, JSON.stringify(delivery), pending ? JSON.stringify(pending) : null],
    );
    this.#trim(status);
  }

  pending(id: string): Pending | undefined {
    const work = this.#database.first<{ work: string | null }>("SELECT work FROM deliveries WHERE id = ?", id)?.work;
    return work ? JSON.parse(work) : undefined;
  }

  /** With no `pending`, it has ended. */
  update(id: string, outcome: Outcome, pending?: Pending): void {
    this.#database.run(
      "UPDATE deliveries SET status = ?, delivery = json_patch(delivery, ?), work = ? WHERE id = ?",
      ...[outcome.status, JSON.stringify(outcome), pending ? JSON.stringify(pending) : null, id],
    );
    this.#trim(outcome.status);
  }

  list({ status, ...paging }: GitHubDeliveryFilter): Page<GitHubDelivery> {
    return this.#database.page({
      query: `SELECT seq, delivery FROM deliveries WHERE ?1 = '[]' OR status IN (SELECT value FROM json_each(?1))`,
      bindings: [JSON.stringify(status)],
      order: "newest",
      paging,
      toItem: (row: { delivery: string }): GitHubDelivery => JSON.parse(row.delivery),
    });
  }

  /** Each status has its own room, so that a flood of ignored events pushes out none that was acted on. */
  #trim(status: GitHubDelivery["status"]): void {
    this.#database.run(
      `DELETE FROM deliveries WHERE status = ?1
       AND seq <= (SELECT seq FROM deliveries WHERE status = ?1 ORDER BY seq DESC LIMIT 1 OFFSET ?2)`,
      ...[status, limits.gitHubDeliveries],
    );
  }
}

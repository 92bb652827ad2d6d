import { LRUCache } from "lru-cache";
import type { Database } from "../../objects/database.ts";
import type { HostCount } from "../../protocol/api/activity.ts";
import type { AuditEntry, AuditPage, AuditQuery } from "../../protocol/api/egress.ts";
import { isoTime } from "../../protocol/fields.ts";
import { limits } from "../../protocol/limits/index.ts";
import { shortened } from "../../protocol/plain-text.ts";
import { droppedFor, trimAudit } from "./audit-trim.ts";

const MIGRATIONS = [
  "CREATE TABLE audit (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, entry TEXT NOT NULL)",
  `CREATE INDEX audit_by_decision ON audit (entry ->> 'decision', seq);
   CREATE TABLE audit_dropped (
     decision TEXT NOT NULL, host TEXT NOT NULL, count INTEGER NOT NULL, first_at TEXT NOT NULL, last_at TEXT NOT NULL,
     PRIMARY KEY (decision, host))`,
];

/** Entries share a write, so that a flood of requests costs a few transactions a second. */
const BATCH_MS = 100;
const BATCH_ENTRIES = 200;
/** Trimming a full log reads all of it, so it waits for this many entries. */
const TRIM_EVERY_ENTRIES = 2000;
const REMEMBERED_DENIALS = 1000;

/** A sandbox's outbound requests. */
export class AuditLog {
  readonly #database: Database;
  readonly #unwritten = new Map<string, AuditEntry>();
  /** The entries whose place a repeat has taken, to delete at the next write. */
  readonly #repeated = new Set<string>();
  readonly #recentDenials = new LRUCache<string, AuditEntry>({ max: REMEMBERED_DENIALS });
  #batch: Promise<void> | undefined;
  #untilTrim = 0;
  #closed = false;

  constructor(database: Database) {
    this.#database = database;
    database.migrate("audit", MIGRATIONS);
  }

  /** Adds an entry, or replaces the one with its id. It can be read at once, and is stored when this resolves. */
  put(entry: AuditEntry): Promise<void> {
    const { method, host, path, reason } = entry;
    const short = { ...entry, method: cut(method), host: cut(host), path: cut(path), reason: reason && cut(reason) };
    // A request is put more than once, and only with its status is it over.
    const isRefused = entry.decision === "denied" && entry.status !== undefined;
    this.#unwritten.set(entry.id, isRefused ? this.#countRepeat(short) : short);
    if (this.#unwritten.size >= BATCH_ENTRIES) this.#write();
    this.#batch ??= scheduler.wait(BATCH_MS).then(() => {
      this.#batch = undefined;
      this.#write();
    });
    return this.#batch;
  }

  list(query: AuditQuery): AuditPage {
    this.#write();
    const { order, since: given, cursor, limit, ...fields } = query;
    const since = given ? isoTime(Date.parse(given)) : "";
    const filters = Object.entries(fields).filter(([, value]) => value !== undefined);
    const conditions = ["entry ->> 'at' >= ?", ...filters.map(() => "entry ->> ? = ?")];
    const page = this.#database.page({
      query: `SELECT seq, entry FROM audit WHERE ${conditions.join(" AND ")}`,
      bindings: [since, ...filters.flat()],
      order,
      paging: { cursor, limit },
      toItem: (row: { entry: string }): AuditEntry => JSON.parse(row.entry),
    });
    const dropped = droppedFor(this.#database, { ...query, since });
    return dropped.length > 0 ? { ...page, dropped } : page;
  }

  /** How many requests went to each host, or were denied it, busiest first. */
  hosts(): HostCount[] {
    this.#write();
    return this.#database.all(
      `WITH logged AS (
         SELECT entry ->> 'decision' AS decision, entry ->> 'host' AS host, coalesce(entry ->> 'count', 1) AS count FROM audit
         UNION ALL SELECT decision, host, count FROM audit_dropped),
       ranked AS (
         SELECT decision, host, sum(count) AS count, row_number() OVER (PARTITION BY decision ORDER BY sum(count) DESC) AS place
         FROM logged GROUP BY decision, host)
       SELECT iif(place <= ?, host, '*') AS host, decision, sum(count) AS requests FROM ranked GROUP BY 1, 2 ORDER BY 3 DESC`,
      limits.activityHosts,
    );
  }

  /** For a sandbox that is being deleted, whose tables will be gone before the next write. */
  close(): void {
    this.#closed = true;
  }

  /** A denial that repeats a recent one takes its place, with the count of both. */
  #countRepeat(entry: AuditEntry): AuditEntry {
    const key = JSON.stringify([entry.method, entry.host, entry.path, entry.rule, entry.reason, entry.by]);
    const last = this.#recentDenials.get(key);
    if (last?.id === entry.id) return last;
    let counted = entry;
    if (last && Date.parse(entry.at) - Date.parse(last.at) <= limits.auditRepeatMs) {
      counted = { ...entry, count: (last.count ?? 1) + 1, firstAt: last.firstAt ?? last.at };
      this.#repeated.add(last.id);
    }
    this.#recentDenials.set(key, counted);
    return counted;
  }

  #write(): void {
    if (this.#closed || this.#unwritten.size === 0) return;
    this.#database.run(
      `INSERT INTO audit (id, entry) SELECT value ->> 'id', value FROM json_each(?) WHERE true
       ON CONFLICT (id) DO UPDATE SET entry = excluded.entry`,
      JSON.stringify([...this.#unwritten.values()]),
    );
    const repeated = JSON.stringify([...this.#repeated]);
    this.#database.run("DELETE FROM audit WHERE id IN (SELECT value FROM json_each(?))", repeated);
    this.#untilTrim -= this.#unwritten.size;
    this.#unwritten.clear();
    this.#repeated.clear();
    if (this.#untilTrim > 0) return;
    trimAudit(this.#database);
    this.#untilTrim = TRIM_EVERY_ENTRIES;
  }
}

function cut(text: string): string {
  return shortened(text, limits.auditTextChars);
}

import type { Database } from "../../objects/database.ts";
import { logError } from "../../objects/log.ts";
import type { ProcessEnding, ProcessRecord } from "../../protocol/api/commands.ts";
import type { ProcessFilter } from "../../protocol/api/processes.ts";
import { Changes } from "../../protocol/changes.ts";
import { type LogSlice, OutputLog } from "../../protocol/daemon/output-log.ts";
import type { StartedProcess } from "../../protocol/daemon/processes.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { isoTime, type Page } from "../../protocol/fields.ts";
import { limits } from "../../protocol/limits/index.ts";
import type { Services } from "../services.ts";

// `log` is the end of the output, as a `LogSlice`, and `log_end` its last cursor.
// `confirmed` is set once the daemon is known to have started it.
const MIGRATIONS = [
  `CREATE TABLE processes (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, boot TEXT NOT NULL, state TEXT NOT NULL,
     record TEXT NOT NULL, request_hash TEXT, confirmed INTEGER NOT NULL DEFAULT 0,
     log_end INTEGER NOT NULL DEFAULT 0, log TEXT)`,
];

export type EndListener = (process: ProcessRecord) => void;

/** What is known of each process without asking the container. */
export class ProcessRecords {
  readonly #database: Database;
  readonly #events: Services["events"];
  readonly #running: Set<string>;
  readonly #listeners: EndListener[] = [];
  readonly #changes = new Changes();
  #closed = false;

  constructor({ database, events }: Pick<Services, "database" | "events">) {
    this.#database = database;
    this.#events = events;
    database.migrate("processes", MIGRATIONS);
    const running = database.all<{ id: string }>("SELECT id FROM processes WHERE state = 'running'");
    this.#running = new Set(running.map(({ id }) => id));
  }

  get running(): ReadonlySet<string> {
    return this.#running;
  }

  /** Those that run, or have left something running. */
  get active(): string[] {
    if (this.#closed) return [];
    const query = "SELECT id FROM processes WHERE state = 'running' OR record ->> 'leftRunning'";
    return this.#database.all<{ id: string }>(query).map(({ id }) => id);
  }

  get(id: string): ProcessRecord {
    return JSON.parse(this.#column<string>(id, "record"));
  }

  has(id: string): boolean {
    return this.#database.number("SELECT count(*) FROM processes WHERE id = ?", id) > 0;
  }

  /** It is reserved, and whether it has started is not known yet. */
  isInDoubt(id: string): boolean {
    return this.#running.has(id) && !this.#column<number>(id, "confirmed");
  }

  /** What an earlier start under the same key came to. Undefined if that started nothing. */
  async repeated(id: string, requestHash: string | undefined, timeoutMs: number): Promise<ProcessRecord | undefined> {
    if (this.#column(id, "request_hash") !== requestHash)
      throw new PaddockError("conflict", "This Idempotency-Key came with a different request before. Use a new one.");
    await this.#changes.until(() => !this.isInDoubt(id), timeoutMs);
    if (this.isInDoubt(id))
      throw new PaddockError("interrupted", "It is not known yet whether the process started. Repeat the call.");
    return this.has(id) ? this.get(id) : undefined;
  }

  bootOf(id: string): string {
    return this.#column(id, "boot");
  }

  list({ state, ...paging }: ProcessFilter): Page<ProcessRecord> {
    return this.#database.page<{ record: string }, ProcessRecord>({
      query: "SELECT seq, record FROM processes WHERE state = coalesce(?, state)",
      bindings: [state ?? null],
      order: "newest",
      paging,
      toItem: ({ record }) => JSON.parse(record),
    });
  }

  /** Written before the process starts, so that none can run without a record. */
  reserve(record: ProcessRecord, boot: string, requestHash?: string): void {
    if (this.#running.size >= limits.runningProcesses) {
      const message = `${limits.runningProcesses} processes are running in this sandbox, which is the limit. End one first.`;
      throw new PaddockError("limit_exceeded", message);
    }
    const insert = "INSERT INTO processes (id, boot, state, record, request_hash) VALUES (?, ?, 'running', ?, ?)";
    this.#database.run(insert, record.id, boot, JSON.stringify(record), requestHash ?? null);
    this.#running.add(record.id);
  }

  /** Gives up a reservation whose process never started. */
  withdraw(id: string): void {
    this.#database.run("DELETE FROM processes WHERE id = ?", id);
    this.#running.delete(id);
    this.#changes.announce();
  }

  confirm(id: string, started: StartedProcess): ProcessRecord {
    const record = this.#update(id, started);
    this.#database.run("UPDATE processes SET confirmed = 1 WHERE id = ?", id);
    this.#changes.announce();
    this.#events.emit({ type: "process.started", process: id, name: record.name });
    this.#database.run(
      `DELETE FROM processes WHERE seq IN (SELECT seq FROM processes WHERE state = 'ended'
         ORDER BY record ->> 'leftRunning' DESC, record ->> 'endedAt' DESC, seq DESC LIMIT -1 OFFSET ?)`,
      limits.processRecords - this.#running.size,
    );
    return record;
  }

  /** Only the first ending counts. Listeners hear of it in the tick of its write, and so exactly once. */
  end(id: string, ending: ProcessEnding, leftRunning = false): void {
    if (!leftRunning) this.clearLeftRunning(id);
    if (!this.#running.delete(id)) return;
    const endedAt = isoTime(Date.now());
    const record = this.#update(id, {
      state: "ended",
      ...ending,
      endedAt,
      keepsAwakeUntil: undefined,
      ...(leftRunning && { leftRunning }),
    });
    this.#events.emit({ type: "process.ended", process: id, ...ending });
    this.#changes.announce();
    for (const listener of this.#listeners) {
      try {
        listener(record);
      } catch (error) {
        logError("a listener for ended processes failed", error, { process: id });
      }
    }
  }

  clearLeftRunning(id: string): void {
    if (this.#closed) return;
    const update =
      "UPDATE processes SET record = json_remove(record, '$.leftRunning') WHERE id = ? AND record ->> 'leftRunning'";
    this.#database.run(update, id);
  }

  onEnded(listener: EndListener): void {
    this.#listeners.push(listener);
  }

  /** The record, once the process has ended or `timeoutMs` has passed. */
  async whenEnded(id: string, timeoutMs: number): Promise<ProcessRecord> {
    await this.#changes.until(() => !this.#running.has(id), timeoutMs);
    return this.get(id);
  }

  /** For each process of `boot`, how far its stored log reaches. */
  logEnds(boot: string): Map<string, number> {
    const rows = this.#database.all<{ id: string; log_end: number }>(
      "SELECT id, log_end FROM processes WHERE boot = ?",
      boot,
    );
    return new Map(rows.map(({ id, log_end }) => [id, log_end]));
  }

  storeLog(id: string, tail: LogSlice): void {
    const update = "UPDATE processes SET log_end = ?1, log = ?2 WHERE id = ?3 AND log_end < ?1";
    this.#database.run(update, tail.end, JSON.stringify(tail), id);
  }

  storedLog(id: string): OutputLog {
    const tail = this.#column<string | null>(id, "log");
    return tail === null ? new OutputLog(0) : OutputLog.holding(JSON.parse(tail));
  }

  /** The sandbox is being deleted, and its storage with it. */
  close(): void {
    this.#closed = true;
    this.#running.clear();
    this.#changes.announce();
  }

  #update(id: string, changes: Partial<ProcessRecord>): ProcessRecord {
    const record = { ...this.get(id), ...changes };
    const update = "UPDATE processes SET state = ?, record = ? WHERE id = ?";
    this.#database.run(update, record.state, JSON.stringify(record), id);
    return record;
  }

  #column<Value>(id: string, column: "record" | "boot" | "log" | "request_hash" | "confirmed"): Value {
    if (this.#closed) throw new PaddockError("not_found", "The sandbox has been deleted.");
    const row = this.#database.first<{ value: Value }>(`SELECT ${column} AS value FROM processes WHERE id = ?`, id);
    if (!row) throw new PaddockError("not_found", `There is no process ${JSON.stringify(id)} in this sandbox.`);
    return row.value;
  }
}

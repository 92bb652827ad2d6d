import type { Database } from "../../objects/database.ts";
import { PaddockError } from "../../protocol/errors.ts";
import type { Page, Paging } from "../../protocol/fields.ts";
import { limits } from "../../protocol/limits/index.ts";
import type { Session, SessionSettings } from "../../protocol/sessions/session.ts";

const MIGRATIONS = ["CREATE TABLE sessions (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, record TEXT NOT NULL)"];

export interface SessionRecord extends Pick<Session, "id" | "name" | "agent" | "createdAt" | "forkedFrom"> {
  readonly settings: SessionSettings;
  /** The time of the last rollback that its agent has been told of. */
  readonly knownRollback?: string | undefined;
  /** The hash of the sandbox's note that its agent was last given. */
  readonly knownNote?: string | undefined;
}

type Row = { record: string };

export class SessionTable {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
    database.migrate("sessions", MIGRATIONS);
  }

  get(id: string): SessionRecord {
    const row = this.#database.first<Row>("SELECT record FROM sessions WHERE id = ?", id);
    if (!row) throw new PaddockError("not_found", `There is no session ${JSON.stringify(id)}.`);
    return JSON.parse(row.record);
  }

  all(): SessionRecord[] {
    return this.#database.all<Row>("SELECT record FROM sessions ORDER BY seq").map(({ record }) => JSON.parse(record));
  }

  page<Item>(paging: Paging, toItem: (record: SessionRecord) => Item): Page<Item> {
    const query = "SELECT seq, record FROM sessions";
    return this.#database.page<Row, Item>({
      query,
      order: "oldest",
      paging,
      toItem: (row) => toItem(JSON.parse(row.record)),
    });
  }

  /** The last rollback that any agent has been told of. */
  knownRollback(): string | undefined {
    const query = "SELECT max(record ->> 'knownRollback') AS at FROM sessions";
    return this.#database.first<{ at: string | null }>(query)?.at ?? undefined;
  }

  checkRoom(): void {
    if (this.#database.number("SELECT count(*) FROM sessions") < limits.sessions) return;
    throw new PaddockError("limit_exceeded", `A sandbox may have ${limits.sessions} sessions. Delete one first.`);
  }

  add(record: SessionRecord): void {
    this.checkRoom();
    this.#database.run("INSERT INTO sessions (id, record) VALUES (?, ?)", record.id, JSON.stringify(record));
  }

  update(id: string, changes: Partial<SessionRecord>): SessionRecord {
    const record = { ...this.get(id), ...changes };
    this.#database.run("UPDATE sessions SET record = ? WHERE id = ?", JSON.stringify(record), id);
    return record;
  }

  remove(id: string): void {
    this.#database.run("DELETE FROM sessions WHERE id = ?", id);
  }
}

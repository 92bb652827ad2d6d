import type { Database } from "../objects/database.ts";
import type { ActivityEntry, ActivityFilter } from "../protocol/api/activity.ts";
import { dayOf } from "../protocol/api/usage.ts";
import { PaddockError } from "../protocol/errors.ts";
import { isoTime, type Page } from "../protocol/fields.ts";
import { limits } from "../protocol/limits/index.ts";
import { HOUR_MS } from "../protocol/limits/units.ts";
import { Allowances } from "./allowances.ts";

// A call knows its sandbox only by id, so `sandboxes` keeps the name and the task that earlier entries have told.
const MIGRATIONS = [
  `CREATE TABLE entries (
     seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, entry TEXT NOT NULL,
     at TEXT AS (entry ->> 'at'), person TEXT COLLATE NOCASE AS (entry ->> '$.actor.person'),
     sandbox TEXT AS (entry ->> 'sandbox'), task TEXT AS (entry ->> 'task'));
   CREATE INDEX entries_by_time ON entries (at);
   CREATE INDEX entries_by_person ON entries (person, at) WHERE person NOT NULL;
   CREATE INDEX entries_by_sandbox ON entries (sandbox, at) WHERE sandbox NOT NULL;
   CREATE INDEX entries_by_task ON entries (task, at) WHERE task NOT NULL;
   CREATE TABLE sandboxes (id TEXT PRIMARY KEY, name TEXT, task TEXT);
   CREATE INDEX sandboxes_by_name ON sandboxes (name)`,
];

/** What each filter asks of a row. Every `?` stands for the filter's value. */
const CONDITIONS = {
  sandbox: "sandbox IN (SELECT ? UNION SELECT id FROM sandboxes WHERE name = ?)",
  task: "task = ?",
  person: "person = ?",
  token: "entry ->> '$.actor.token' = ?",
  operation: "entry ->> 'operation' = ?",
  outcome: "entry ->> 'outcome' = ?",
  via: "entry ->> 'via' IN (SELECT value FROM json_each(?))",
  since: "at >= ?",
  until: "at < ?",
  cursor: "(at, seq) < (SELECT at, seq FROM entries WHERE seq = ?)",
};

export interface Report {
  readonly entry: ActivityEntry;
  /** Its start has been reported already. */
  readonly isEnding: boolean;
}

/** By id, for one batch, most of whose entries are about the same few sandboxes. */
type KnownSandboxes = Map<string, { name: string; task: string | null } | undefined>;

type Alarms = Pick<DurableObjectStorage, "getAlarm" | "setAlarm">;

/** An owner's entries. Only their age removes them. */
export class Entries {
  readonly #database: Database;
  readonly #alarms: Alarms;
  readonly #allowances: Allowances;

  constructor(database: Database, alarms: Alarms) {
    this.#database = database;
    this.#alarms = alarms;
    this.#allowances = new Allowances(database);
    database.migrate("entries", MIGRATIONS);
  }

  /** A call's start and its ending may arrive in either order, and more than once. */
  async add(reports: readonly Report[]): Promise<void> {
    const known: KnownSandboxes = new Map();
    this.#database.transaction(() =>
      this.#allowances.spend((take) => {
        for (const { entry, isEnding } of reports)
          this.#add({ entry: this.#withSandbox(entry, known), isEnding }, take);
      }),
    );
    if ((await this.#alarms.getAlarm()) === null) await this.expire();
  }

  list({ limit, via, since, until, ...given }: ActivityFilter): Page<ActivityEntry> {
    if (given.cursor !== undefined && !/^\d{1,15}$/.test(given.cursor)) {
      throw new PaddockError("invalid_argument", "cursor: is not one that this list gave out.");
    }
    const values = {
      ...given,
      via: via.length > 0 ? JSON.stringify(via) : undefined,
      since: since && isoTime(Date.parse(since)),
      until: until && isoTime(Date.parse(until)),
    };
    const asked = Object.entries(CONDITIONS).flatMap(([field, condition]) => {
      const value = values[field as keyof typeof CONDITIONS];
      return value === undefined ? [] : [{ condition, value }];
    });
    const conditions = asked.map(({ condition }, index) => condition.replaceAll("?", `?${index + 1}`));
    const rows = this.#database.all<{ seq: number; entry: string }>(
      `SELECT seq, entry FROM entries WHERE ${["true", ...conditions].join(" AND ")}
       ORDER BY at DESC, seq DESC LIMIT ?${asked.length + 1}`,
      ...asked.map(({ value }) => value),
      limit + 1,
    );
    const items = rows.slice(0, limit).map(({ entry }): ActivityEntry => JSON.parse(entry));
    return { items, ...(rows.length > limit && { cursor: String(rows[limit - 1]?.seq) }) };
  }

  /** Removes what has had its time, and sets the alarm for the oldest entry that is left. */
  async expire(): Promise<void> {
    const now = Date.now();
    this.#database.run("DELETE FROM entries WHERE at < ?", isoTime(now - limits.activityMs));
    this.#database.run("DELETE FROM sandboxes WHERE NOT EXISTS (SELECT 1 FROM entries WHERE sandbox = sandboxes.id)");
    this.#allowances.forgetBefore(isoTime(now));
    const oldest = this.#database.first<{ at: string }>("SELECT at FROM entries ORDER BY at LIMIT 1");
    if (oldest) await this.#alarms.setAlarm(Date.parse(oldest.at) + limits.activityMs + HOUR_MS);
  }

  #add({ entry, isEnding }: Report, isAllowed: (entry: ActivityEntry) => boolean): void {
    if (this.#database.first("SELECT 1 FROM entries WHERE id = ?", entry.id)) {
      if (entry.outcome === "started") return;
      this.#database.run("UPDATE entries SET entry = ? WHERE id = ?", JSON.stringify(entry), entry.id);
    } else if (entry.usage || isAllowed(entry)) {
      this.#database.run("INSERT INTO entries (id, entry) VALUES (?, ?)", entry.id, JSON.stringify(entry));
    } else if (!isEnding) {
      this.#count(entry);
    }
  }

  /** Past an allowance, one entry a day stands for all the calls that are alike. */
  #count({ at, actor, via, operation, sandbox, sandboxName, task, outcome }: ActivityEntry): void {
    const id = [dayOf(at), actor.person, actor.token, via, operation, sandbox, outcome].join(":");
    const summary = "More calls than the trail keeps in full for one day";
    const entry: ActivityEntry = {
      id,
      at,
      actor,
      via,
      operation,
      sandbox,
      sandboxName,
      task,
      summary,
      outcome,
      count: 1,
    };
    this.#database.run(
      `INSERT INTO entries (id, entry) VALUES (?, ?)
       ON CONFLICT (id) DO UPDATE SET entry = json_set(entry, '$.count', (entry ->> 'count') + 1)`,
      id,
      JSON.stringify(entry),
    );
  }

  /** Fills in the name and the task of the entry's sandbox, and remembers them if the entry has them. */
  #withSandbox(entry: ActivityEntry, known: KnownSandboxes): ActivityEntry {
    const { sandbox, sandboxName, task } = entry;
    if (sandbox === undefined) return entry;
    if (sandboxName !== undefined) {
      const remember = "INSERT INTO sandboxes VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET name = ?2";
      this.#database.run(remember, sandbox, sandboxName, task ?? null);
    }
    if (sandboxName !== undefined || !known.has(sandbox))
      known.set(sandbox, this.#database.first("SELECT name, task FROM sandboxes WHERE id = ?", sandbox));
    const found = known.get(sandbox);
    return { ...entry, sandboxName: found?.name, task: task ?? found?.task ?? undefined };
  }
}

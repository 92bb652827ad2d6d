import type { TranscriptPage } from "../protocol/api/sessions.ts";
import { PaddockError } from "../protocol/errors.ts";
import { byteLength, type Page, type Paging } from "../protocol/fields.ts";
import { limits } from "../protocol/limits/index.ts";
import type { TranscriptEntry } from "../protocol/sessions/events.ts";
import type { Database } from "./database.ts";

// `seq` is the size of the transcript up to and including the entry, so a bound in bytes is a range of rows.
const MIGRATIONS = [
  "CREATE TABLE transcripts (session TEXT NOT NULL, seq INTEGER NOT NULL, entry TEXT NOT NULL, PRIMARY KEY (session, seq))",
];

type Row = { entry: string };

/** The newest part of a transcript. */
export interface Excerpt<Entry = TranscriptEntry> {
  /** The size of what came before it. */
  readonly start: number;
  readonly entries: Entry[];
}

/** The transcripts of a sandbox's sessions, or of a task's tries. One that outgrows its limit loses its oldest entries. */
export class Transcripts<Entry extends TranscriptEntry = TranscriptEntry> {
  readonly #database: Database;
  readonly #keyOf: (entry: Entry) => string;

  /** `keyOf` says which transcript an entry belongs to. The methods call that key `session`. */
  constructor(database: Database, keyOf = (entry: Entry): string => entry.session) {
    this.#database = database;
    this.#keyOf = keyOf;
    database.migrate("transcripts", MIGRATIONS);
  }

  /** `start` is the size of what came before. It is given only to restore an excerpt. */
  append(entry: Entry, start = this.#end(this.#keyOf(entry))): void {
    const json = JSON.stringify(entry);
    const end = start + byteLength(json);
    this.#database.run("INSERT INTO transcripts VALUES (?, ?, ?)", this.#keyOf(entry), end, json);
    const trim = "DELETE FROM transcripts WHERE session = ? AND seq <= ?";
    this.#database.run(trim, this.#keyOf(entry), end - limits.transcriptBytes);
  }

  page(session: string, { cursor, limit }: Paging): TranscriptPage & Page<Entry> {
    const start = this.#start(session);
    if (Number(cursor) < start)
      throw new PaddockError(
        "cursor_expired",
        "Entries after this cursor are no longer kept. Read again with no cursor.",
      );
    const after = "FROM transcripts WHERE session = ?1 AND seq > ?2";
    const entriesThatFit = this.#database.number(
      `SELECT count(*) FROM (SELECT 1 ${after} AND seq <= (SELECT min(seq) ${after}) + ?3 LIMIT ?4)`,
      session,
      Number(cursor) || 0,
      limits.transcriptPageBytes - limits.eventBytes,
      limit,
    );
    const page = this.#database.page<Row, Entry>({
      query: "SELECT seq, entry FROM transcripts WHERE session = ?",
      bindings: [session],
      order: "oldest",
      paging: { cursor, limit: entriesThatFit },
      toItem: ({ entry }) => JSON.parse(entry),
    });
    return cursor === undefined && start > 0 ? { ...page, truncated: true } : page;
  }

  bytes(session: string): number {
    return this.#end(session) - this.#start(session);
  }

  /** The newest entries that fit in `maxBytes`. */
  latest(session: string, maxBytes: number): Excerpt<Entry> {
    const rows = this.#database.all<Row & { start: number }>(
      "SELECT entry, seq - octet_length(entry) AS start FROM transcripts WHERE session = ?1 AND seq > ?2 AND start >= ?2 ORDER BY seq",
      session,
      this.#end(session) - maxBytes,
    );
    return { start: rows[0]?.start ?? 0, entries: rows.map(({ entry }) => JSON.parse(entry)) };
  }

  restore({ start, entries }: Excerpt<Entry>): void {
    for (const [index, entry] of entries.entries()) this.append(entry, index === 0 ? start : undefined);
  }

  copy(from: string, to: string): void {
    const query =
      "INSERT INTO transcripts SELECT ?2, seq, json_set(entry, '$.session', ?2) FROM transcripts WHERE session = ?1";
    this.#database.run(query, from, to);
  }

  remove(session: string): void {
    this.#database.run("DELETE FROM transcripts WHERE session = ?", session);
  }

  #start(session: string): number {
    const query = "SELECT seq - octet_length(entry) AS start FROM transcripts WHERE session = ? ORDER BY seq LIMIT 1";
    return this.#database.first<{ start: number }>(query, session)?.start ?? 0;
  }

  #end(session: string): number {
    return this.#database.number("SELECT max(seq) FROM transcripts WHERE session = ?", session);
  }
}

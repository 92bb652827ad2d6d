import type { EventBody, EventQuery } from "../protocol/api/events.ts";
import { Changes } from "../protocol/changes.ts";
import { PaddockError } from "../protocol/errors.ts";
import { byteLength, isoTime } from "../protocol/fields.ts";
import { limits } from "../protocol/limits/index.ts";
import { cursorFrame, eventFrame, eventStream, KEEP_ALIVE_MS } from "../protocol/server-sent-events.ts";
import type { Database } from "./database.ts";

// `ends_at` is the size of the log up to and including the row, so a bound in bytes is a range of rows.
const MIGRATIONS = [
  `CREATE TABLE events (cursor INTEGER PRIMARY KEY, session TEXT, ends_at INTEGER NOT NULL, event TEXT NOT NULL);
   CREATE INDEX events_by_session ON events (session, cursor) WHERE session IS NOT NULL`,
];

const TRIM_EVERY = 16;
const BATCH_EVENTS = 32;

/** One durable, ordered stream for all that happens in a sandbox, or in a task. */
export class EventLog<Body extends { type: string } = EventBody> {
  readonly #database: Database;
  readonly #changes = new Changes();
  #last: { cursor: number; ends_at: number };
  #closed = false;
  readonly #listeners: ((body: Body) => void)[] = [];

  constructor(database: Database) {
    this.#database = database;
    database.migrate("events", MIGRATIONS);
    this.#last = database.first("SELECT cursor, ends_at FROM events ORDER BY cursor DESC LIMIT 1") ?? {
      cursor: 0,
      ends_at: 0,
    };
  }

  /** The cursor of the newest event. */
  latest(): number {
    return this.#last.cursor;
  }

  /** Stored at once, and so together with whatever else is written before the next `await`. */
  emit(body: Body): void {
    const cursor = this.#last.cursor + 1;
    const event = JSON.stringify({ cursor, at: isoTime(Date.now()), ...body });
    const size = byteLength(event);
    if (size > limits.eventBytes)
      throw new PaddockError("too_large", `A ${body.type} event is over ${limits.eventBytes} bytes.`);
    const last = { cursor, ends_at: this.#last.ends_at + size };
    const session = "session" in body ? String(body.session) : null;
    this.#database.run("INSERT INTO events VALUES (?, ?, ?, ?)", cursor, session, last.ends_at, event);
    this.#last = last;
    if (cursor % TRIM_EVERY === 0) this.#trim();
    this.#changes.announce();
    for (const listener of this.#listeners) listener(body);
  }

  /** `listener` is called as each event is stored, which may be before the change that it tells of. */
  listen(listener: (body: Body) => void): void {
    this.#listeners.push(listener);
  }

  read(query: EventQuery): Response {
    const after = query.lastEventId ?? query.after ?? this.#beforeTail(query) ?? this.#oldest() - 1;
    if (after > this.#last.cursor) {
      throw new PaddockError(
        "invalid_argument",
        `after: the newest event is ${this.#last.cursor}, so ${after} is from elsewhere.`,
      );
    }
    if (after < this.#oldest() - 1) throw this.#expired();
    return eventStream(this.#frames(after, query));
  }

  /** Ends every reader's stream. */
  close(): void {
    this.#closed = true;
    this.#changes.announce();
  }

  async *#frames(start: number, { session, follow }: EventQuery): AsyncGenerator<string> {
    // A reply's headers are sent only with its first bytes, so the stream opens with a frame that holds no event.
    yield cursorFrame(start);
    let sentAt = Date.now();
    for (let after = start; !this.#closed; ) {
      if (after < this.#oldest() - 1) return yield eventFrame(JSON.stringify(this.#expired().toBody()));
      const rows = this.#database.all<{ cursor: number; event: string }>(
        `SELECT cursor, event FROM events WHERE cursor > ? ${session ? "AND session = ?" : ""} ORDER BY cursor LIMIT ${BATCH_EVENTS}`,
        after,
        ...(session ? [session] : []),
      );
      after = rows.at(-1)?.cursor ?? this.#last.cursor;
      if (rows.length === 0 && !follow) return;
      if (rows.length === 0 && Date.now() - sentAt < KEEP_ALIVE_MS) {
        await this.#changes.until(() => this.#closed || this.#last.cursor > after, sentAt + KEEP_ALIVE_MS - Date.now());
        continue;
      }
      yield rows.map(({ cursor, event }) => eventFrame(event, cursor)).join("") || cursorFrame(after);
      sentAt = Date.now();
    }
  }

  /** The cursor after which the last `tail` events follow. */
  #beforeTail({ tail, session }: EventQuery): number | undefined {
    if (tail === undefined) return undefined;
    const query = `SELECT cursor FROM events ${session ? "WHERE session = ?" : ""} ORDER BY cursor DESC LIMIT 1 OFFSET ?`;
    return this.#database.first<{ cursor: number }>(query, ...(session ? [session] : []), tail)?.cursor;
  }

  #oldest(): number {
    return this.#database.number("SELECT min(cursor) FROM events") || 1;
  }

  #expired(): PaddockError {
    const message = `Events before ${this.#oldest()} are no longer kept. Read again with no cursor.`;
    return new PaddockError("cursor_expired", message);
  }

  #trim(): void {
    this.#database.run(
      `DELETE FROM events WHERE cursor < (SELECT cursor FROM events WHERE cursor > ? AND ends_at > ? ORDER BY cursor LIMIT 1)`,
      this.#last.cursor - limits.events,
      this.#last.ends_at - limits.eventLogBytes,
    );
  }
}

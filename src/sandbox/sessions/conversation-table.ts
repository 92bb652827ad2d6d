import type { Database } from "../../objects/database.ts";
import type { ConversationEntry, ConversationPage, ConversationUpdate } from "../../protocol/daemon/conversation.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { limits } from "../../protocol/limits/index.ts";
import { MIB } from "../../protocol/limits/units.ts";

// An entry is `pending` until the rest of its change has arrived. A container can die in between.
const MIGRATIONS = [
  `CREATE TABLE conversations (
     seq INTEGER PRIMARY KEY, session TEXT NOT NULL, pending INTEGER NOT NULL, bytes INTEGER NOT NULL, entry TEXT NOT NULL);
   CREATE INDEX conversations_by_session ON conversations (session, pending, seq, bytes)`,
];

const PAGE_BYTES = 4 * MIB;
/** An honest daemon stays far below this: it may send a whole new copy while the old one is still stored. */
const REFUSED_BYTES = 3 * limits.storedConversationBytes;

const OF_SESSION = "FROM conversations WHERE session = ? AND pending = 0";

/** What each session resumes from. See `protocol/daemon/conversation.ts`. */
export class ConversationTable {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
    database.migrate("conversations", MIGRATIONS);
  }

  update(session: string, { entry, index, count, replaces }: ConversationUpdate): void {
    const database = this.#database;
    if (index === 0) database.run("DELETE FROM conversations WHERE session = ? AND pending = 1", session);
    if (database.number("SELECT sum(bytes) FROM conversations WHERE session = ?", session) > REFUSED_BYTES)
      throw new PaddockError("too_large", "The daemon sent more of a conversation than is stored.");
    this.#insert(session, entry, { pending: true });
    if (index < count - 1) return;
    if (replaces) database.run(`DELETE ${OF_SESSION}`, session);
    database.run("UPDATE conversations SET pending = 0 WHERE session = ? AND pending = 1", session);
  }

  append(session: string, entry: ConversationEntry): void {
    this.#insert(session, entry, { pending: false });
  }

  bytes(session: string): number {
    return this.#database.number(`SELECT sum(bytes) ${OF_SESSION}`, session);
  }

  read(session: string): ConversationEntry[] {
    return [...this.pages(session)].flatMap(({ entries }) => entries);
  }

  /** Each page is read only when it is asked for, so a long conversation is never in memory whole. */
  *pages(session: string): Generator<ConversationPage> {
    const sizes = this.#database.all<{ seq: number; bytes: number }>(
      `SELECT seq, bytes ${OF_SESSION} ORDER BY seq`,
      session,
    );
    let page = { entries: [] as ConversationEntry[], offset: 0 };
    let pageBytes = 0;
    for (const [index, { seq, bytes }] of sizes.entries()) {
      if (pageBytes >= PAGE_BYTES) {
        yield { ...page, isLast: false };
        page = { entries: [], offset: index };
        pageBytes = 0;
      }
      const row = this.#database.first<{ entry: string }>(`SELECT entry ${OF_SESSION} AND seq = ?`, session, seq);
      if (!row) throw new PaddockError("conflict", "The conversation changed while it was being read.");
      page.entries.push(JSON.parse(row.entry));
      pageBytes += bytes;
    }
    yield { ...page, isLast: true };
  }

  copy(from: string, to: string): void {
    const insert = "INSERT INTO conversations (session, pending, bytes, entry)";
    this.#database.run(`${insert} SELECT ?, 0, bytes, entry ${OF_SESSION} ORDER BY seq`, to, from);
  }

  remove(session: string): void {
    this.#database.run("DELETE FROM conversations WHERE session = ?", session);
  }

  #insert(session: string, entry: ConversationEntry, { pending }: { pending: boolean }): void {
    const json = JSON.stringify(entry);
    const insert = "INSERT INTO conversations (session, pending, bytes, entry) VALUES (?, ?, ?, ?)";
    this.#database.run(insert, session, Number(pending), json.length, json);
  }
}

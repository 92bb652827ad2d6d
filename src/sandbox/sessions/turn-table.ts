import type { Database } from "../../objects/database.ts";
import { PaddockError } from "../../protocol/errors.ts";
import type { Page, Paging } from "../../protocol/fields.ts";
import { limits } from "../../protocol/limits/index.ts";
import type { Turn, TurnEnding } from "../../protocol/sessions/turn.ts";
import type { SessionRecord } from "./session-table.ts";

// `progress` is there until the turn has ended, and `prompt` until it has started.
const MIGRATIONS = [
  `CREATE TABLE turns (
     seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, session TEXT NOT NULL, progress TEXT, turn TEXT NOT NULL);
   CREATE INDEX turns_by_session ON turns (session, seq);
   CREATE INDEX open_turns ON turns (seq) WHERE progress IS NOT NULL;
   CREATE TABLE turn_keys (
     session TEXT NOT NULL, key TEXT NOT NULL, request TEXT NOT NULL,
     turn TEXT NOT NULL REFERENCES turns (id) ON DELETE CASCADE, PRIMARY KEY (session, key));
   CREATE INDEX turn_keys_by_turn ON turn_keys (turn)`,
  `ALTER TABLE turns ADD COLUMN prompt TEXT;
   CREATE INDEX unsent_prompts ON turns (session, seq) WHERE prompt IS NOT NULL`,
];

/** What is kept of a turn only while it is open. */
export interface Progress {
  readonly timeoutMs: number;
  readonly steers: number;
  /** Set once it has been sent to the container. If the container stops after that, the turn ends. */
  readonly handedOver?: Pick<SessionRecord, "knownRollback" | "knownNote">;
  /** Set while it is being stopped: the ending that it will then get. */
  readonly stopping?: TurnEnding;
}

export interface OpenTurn {
  readonly turn: Turn;
  readonly progress: Progress;
}

/** An `Idempotency-Key`, and the hash of the request that came with it. */
export interface Key {
  readonly key: string;
  readonly request: string;
}

type Row = { turn: string; progress: string; prompt: string | null };

function toOpenTurn({ turn, progress }: Row): OpenTurn {
  return { turn: JSON.parse(turn), progress: JSON.parse(progress) };
}

export class TurnTable {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
    database.migrate("turns", MIGRATIONS);
  }

  get(session: string, id: string): Turn {
    const row = this.#database.first<Row>("SELECT turn, prompt FROM turns WHERE session = ? AND id = ?", session, id);
    if (!row) throw new PaddockError("not_found", `This session has no turn ${JSON.stringify(id)}.`);
    return { ...JSON.parse(row.turn), prompt: row.prompt ?? undefined };
  }

  page(session: string, paging: Paging): Page<Turn> {
    return this.#database.page<Row & { cut: number | null }, Turn>({
      query: `SELECT seq, json_remove(turn, '$.text', '$.answer') AS turn, substr(prompt, 1, ?) AS prompt,
                length(prompt) > ? AS cut FROM turns WHERE session = ?`,
      bindings: [limits.listedPromptChars, limits.listedPromptChars, session],
      order: "oldest",
      paging,
      toItem: ({ turn, prompt, cut }) => ({
        ...JSON.parse(turn),
        prompt: prompt ?? undefined,
        promptTruncated: cut ? true : undefined,
      }),
    });
  }

  /** Undefined once it has ended. */
  open(id: string): OpenTurn | undefined {
    const row = this.#database.first<Row>("SELECT * FROM turns WHERE id = ? AND progress IS NOT NULL", id);
    return row && toOpenTurn(row);
  }

  /** The first open turn of each session, oldest first. Only these can be running. */
  firstOfEachSession(): OpenTurn[] {
    const firsts = "SELECT min(seq) FROM turns INDEXED BY open_turns WHERE progress IS NOT NULL GROUP BY session";
    return this.#database.all<Row>(`SELECT * FROM turns WHERE seq IN (${firsts}) ORDER BY seq`).map(toOpenTurn);
  }

  /** The ids of a session's open turns, oldest first. */
  queue(session: string): string[] {
    const query = "SELECT id FROM turns INDEXED BY open_turns WHERE progress IS NOT NULL AND session = ? ORDER BY seq";
    return this.#database.all<{ id: string }>(query, session).map(({ id }) => id);
  }

  add({ turn: { prompt, ...turn }, progress }: OpenTurn): void {
    const { id, session } = turn;
    if (this.queue(session).length >= limits.openTurns) {
      const message = `A session may have ${limits.openTurns} turns that have not ended. Wait for one, or cancel it.`;
      throw new PaddockError("limit_exceeded", message);
    }
    const insert = "INSERT INTO turns (id, session, progress, turn, prompt) VALUES (?, ?, ?, ?, ?)";
    this.#database.run(insert, id, session, JSON.stringify(progress), JSON.stringify(turn), prompt ?? null);
    this.#database.run(
      `UPDATE turns SET prompt = NULL WHERE seq IN (
         SELECT seq FROM turns WHERE session = ? AND prompt IS NOT NULL ORDER BY seq DESC LIMIT -1 OFFSET ?)
       AND progress IS NULL`,
      session,
      limits.keptUnsentPrompts,
    );
    this.#database.run(
      `DELETE FROM turns WHERE session = ?1 AND progress IS NULL
         AND seq <= (SELECT seq FROM turns WHERE session = ?1 ORDER BY seq DESC LIMIT 1 OFFSET ?2)`,
      session,
      limits.keptTurns,
    );
  }

  /** Stores a turn. Leave `progress` out to store it as ended. */
  put(turn: Turn, progress?: Progress): void {
    const update = `UPDATE turns SET turn = ?, progress = ? ${turn.startedAt ? ", prompt = NULL" : ""} WHERE id = ?`;
    this.#database.run(update, JSON.stringify(turn), progress ? JSON.stringify(progress) : null, turn.id);
  }

  /** The turn that an earlier request with this key made, if there was one. */
  repeated(session: string, { key, request }: Key): Turn | undefined {
    const query = "SELECT request, turn FROM turn_keys WHERE session = ? AND key = ?";
    const row = this.#database.first<{ request: string; turn: string }>(query, session, key);
    if (row && row.request !== request)
      throw new PaddockError("conflict", "This Idempotency-Key came with a different request before. Use a new one.");
    return row && this.get(session, row.turn);
  }

  remember({ id, session }: Turn, { key, request }: Key): void {
    this.#database.run("INSERT INTO turn_keys VALUES (?, ?, ?, ?)", session, key, request, id);
  }

  removeAll(session: string): void {
    this.#database.run("DELETE FROM turns WHERE session = ?", session);
  }
}

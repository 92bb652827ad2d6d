import type { Database } from "../../objects/database.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { limits } from "../../protocol/limits/index.ts";
import type { AgentRequest, RequestOutcome } from "../../protocol/sessions/request.ts";

// A closed request keeps only its outcome, to tell whoever answers late.
const MIGRATIONS = [
  `CREATE TABLE agent_requests (
     seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, session TEXT NOT NULL, request TEXT, outcome TEXT);
   CREATE INDEX waiting_requests ON agent_requests (session, seq) WHERE outcome IS NULL`,
];

export class RequestTable {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
    database.migrate("agent_requests", MIGRATIONS);
  }

  add(session: string, request: AgentRequest): void {
    const insert = "INSERT INTO agent_requests (id, session, request) VALUES (?, ?, ?)";
    this.#database.run(insert, request.id, session, JSON.stringify(request));
    const trim = "DELETE FROM agent_requests WHERE outcome IS NOT NULL AND seq <= last_insert_rowid() - ?";
    this.#database.run(trim, limits.keptRequests);
  }

  waiting(session: string): AgentRequest[] {
    const query = "SELECT request FROM agent_requests WHERE session = ? AND outcome IS NULL ORDER BY seq";
    return this.#database.all<{ request: string }>(query, session).map(({ request }) => JSON.parse(request));
  }

  /** How many requests wait, in all sessions together. */
  countWaiting(): number {
    return this.#database.number("SELECT count(*) FROM agent_requests WHERE outcome IS NULL");
  }

  /** Throws unless it is waiting. */
  get(session: string, id: string): AgentRequest {
    const query = "SELECT request, outcome FROM agent_requests WHERE session = ? AND id = ?";
    const row = this.#database.first<{ request: string; outcome: string | null }>(query, session, id);
    if (!row) throw new PaddockError("not_found", `This session has no request ${JSON.stringify(id)}.`);
    if (row.outcome) throw new PaddockError("conflict", `This request is no longer waiting: it is ${row.outcome}.`);
    return JSON.parse(row.request);
  }

  /** False if it was closed already. */
  close(id: string, outcome: RequestOutcome): boolean {
    const update =
      "UPDATE agent_requests SET outcome = ?, request = NULL WHERE id = ? AND outcome IS NULL RETURNING id";
    return this.#database.all(update, outcome, id).length > 0;
  }

  removeAll(session: string): void {
    this.#database.run("DELETE FROM agent_requests WHERE session = ?", session);
  }
}

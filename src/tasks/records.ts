import type { Database } from "../objects/database.ts";
import type { Actor } from "../protocol/actor.ts";
import { limits } from "../protocol/limits/index.ts";
import { shortened } from "../protocol/plain-text.ts";
import type { AgentRequest } from "../protocol/sessions/request.ts";
import type { AnsweredRequest } from "../protocol/tasks/task.ts";
import type { UploadedFolder } from "../protocol/tasks/upload.ts";
import type { DatedArtifact } from "./artifact-choice.ts";
import type { FileName } from "./files.ts";
import type { Message, Try } from "./machine/state.ts";

const MIGRATIONS = [
  `CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);
   CREATE TABLE messages (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, prompt TEXT NOT NULL, has_images INTEGER NOT NULL);
   CREATE TABLE requests (id TEXT NOT NULL, try INTEGER NOT NULL, request TEXT NOT NULL, PRIMARY KEY (try, id));
   CREATE TABLE hosts (host TEXT NOT NULL, decision TEXT NOT NULL, PRIMARY KEY (decision, host))`,
  "CREATE TABLE answered_requests (seq INTEGER PRIMARY KEY, answer TEXT NOT NULL)",
  `ALTER TABLE messages ADD COLUMN mode TEXT NOT NULL DEFAULT 'build';
   ALTER TABLE messages ADD COLUMN standing TEXT NOT NULL DEFAULT 'heard';
   ALTER TABLE messages ADD COLUMN sender TEXT`,
];

/** One tar stream of an upload. */
export interface Archive {
  readonly path: string;
  readonly pieces: FileName[];
}

export interface Received {
  readonly archives: readonly Archive[];
  readonly bytes: number;
  readonly heardAt: number;
  /** Present once the upload is complete. */
  readonly folder?: UploadedFolder;
}

/** What steps leave for later steps and for readers, by kind. Each is about one turn, check, try or sandbox. */
interface Notes {
  /** A prompt has left the queue for a try. One that was withdrawn or cancelled before that never has this. */
  takenUp: true;
  /** The ids of the prompts that a turn's text holds. */
  carries: string[];
  /** A turn may have been handed to its session. */
  submitted: true;
  /** The id of a try's latest turn. */
  turn: string;
  /** What is kept of a try's `/artifacts`. */
  artifacts: { items: DatedArtifact[]; leftOut: string | undefined };
  /** What the caller has uploaded so far. */
  upload: Received;
  /** How long all of its containers have run. */
  containerMs: number;
  /** The agent's last message in a turn. */
  answer: string;
  /** The end of a check's output. */
  output: string;
  /** The cursor up to which a sandbox's events have been passed on. */
  cursor: number;
  /** When a sandbox's workspace was last restored, and the last rollback that the task has dealt with. */
  workspace: { restoredAt: string; rollbackAt?: string | undefined };
  /** The commits that have been made of a revision on given parents. One of them may have been pushed. */
  commits: string[];
}

export interface StoredMessage {
  readonly id: string;
  readonly prompt: string;
  readonly has_images: number;
  readonly mode: Message["mode"];
  /** It is `heard` once it is in a transcript. */
  readonly standing: "sent" | "withdrawn" | "heard";
}

/** What a task stores beside its state: all that is too large for it, or that decides nothing. */
export class TaskRecords {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
    database.migrate("task", MIGRATIONS);
  }

  note<Kind extends keyof Notes>(kind: Kind, subject: string | undefined): Notes[Kind] | undefined {
    const row = this.#database.first<{ value: string }>("SELECT value FROM notes WHERE key = ?", `${kind}:${subject}`);
    return row && JSON.parse(row.value);
  }

  setNote<Kind extends keyof Notes>(kind: Kind, subject: string, value: Notes[Kind]): void {
    this.#database.run("INSERT OR REPLACE INTO notes VALUES (?, ?)", `${kind}:${subject}`, JSON.stringify(value));
  }

  addMessage({ id, mode }: Message, prompt: string, hasImages: boolean, sender: Actor): void {
    const insert =
      "INSERT INTO messages (id, prompt, has_images, mode, standing, sender) VALUES (?, ?, ?, ?, 'sent', ?)";
    this.#database.run(insert, id, prompt, Number(hasImages), mode, JSON.stringify(sender));
  }

  senderOf(id: string | undefined): Actor | undefined {
    const row = this.#database.first<{ sender: string | null }>("SELECT sender FROM messages WHERE id = ?", id ?? null);
    return row?.sender ? JSON.parse(row.sender) : undefined;
  }

  setStanding(id: string, standing: StoredMessage["standing"]): void {
    this.#database.run("UPDATE messages SET standing = ? WHERE id = ?", standing, id);
  }

  message(id: string): StoredMessage | undefined {
    return this.#database.first("SELECT * FROM messages WHERE id = ?", id);
  }

  /** The prompts, oldest first, each cut to `chars`. */
  messages(chars: number, { onlyUnheard = false } = {}): StoredMessage[] {
    const query = `SELECT id, substr(prompt, 1, ?) AS prompt, has_images, mode, standing FROM messages
      WHERE NOT (? AND standing = 'heard') ORDER BY seq`;
    return this.#database.all(query, chars, Number(onlyUnheard));
  }

  /** The ids of the prompts that a try's next turn is the first to hold. A new session is told the earlier ones too. */
  unheardIn({ prompt, isNewSession }: Try): string[] {
    const ids = this.messages(0, { onlyUnheard: true }).map(({ id }) => id);
    return ids.filter((id) => id === prompt?.message || (isNewSession && this.note("takenUp", id)));
  }

  firstPrompt(): string {
    return String(this.#database.first<StoredMessage>("SELECT prompt FROM messages ORDER BY seq LIMIT 1")?.prompt);
  }

  openRequest(index: number, request: AgentRequest): void {
    this.#database.run("INSERT OR REPLACE INTO requests VALUES (?, ?, ?)", request.id, index, JSON.stringify(request));
  }

  /** All of the try's, unless `id` names one. */
  closeRequests(index: number, id?: string): void {
    this.#database.run("DELETE FROM requests WHERE try = ?1 AND id = coalesce(?2, id)", index, id ?? null);
  }

  requests(index: number): AgentRequest[] {
    const query = "SELECT request FROM requests WHERE try = ? ORDER BY rowid";
    return this.#database.all<{ request: string }>(query, index).map(({ request }) => JSON.parse(request));
  }

  /** Call it while the request is still open. */
  noteAnswer(answer: Omit<AnsweredRequest, "summary">): void {
    const request = this.requests(answer.try).find(({ id }) => id === answer.id);
    const asked = request?.kind === "question" ? request.questions[0]?.question : request?.summary;
    const summary = shortened(asked ?? "", limits.activitySummaryChars);
    this.#database.run("INSERT INTO answered_requests (answer) VALUES (?)", JSON.stringify({ ...answer, summary }));
    this.#database.run(
      "DELETE FROM answered_requests WHERE seq <= last_insert_rowid() - ?",
      limits.taskAnsweredRequests,
    );
  }

  answeredRequests(): AnsweredRequest[] {
    const rows = this.#database.all<{ answer: string }>("SELECT answer FROM answered_requests ORDER BY seq");
    return rows.map(({ answer }) => JSON.parse(answer));
  }

  /** Returns whether the host is new to its list. */
  addHost(host: string, decision: "allowed" | "denied"): boolean {
    const insert = `INSERT OR IGNORE INTO hosts SELECT ?1, ?2
      WHERE (SELECT count(*) FROM hosts WHERE decision = ?2) < ?3 RETURNING host`;
    return this.#database.first(insert, host, decision, limits.taskHosts) !== undefined;
  }

  hosts(decision: "allowed" | "denied"): string[] {
    const query = "SELECT host FROM hosts WHERE decision = ? ORDER BY rowid";
    return this.#database.all<{ host: string }>(query, decision).map(({ host }) => host);
  }
}

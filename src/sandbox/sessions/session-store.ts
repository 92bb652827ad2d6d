import { Transcripts } from "../../objects/transcripts.ts";
import type { Actor } from "../../protocol/actor.ts";
import { isoTime } from "../../protocol/fields.ts";
import type { AgentEvent } from "../../protocol/sessions/events.ts";
import { ConversationTable } from "./conversation-table.ts";
import type { Dependencies } from "./dependencies.ts";
import { moveFromHarnessLog } from "./harness-log-migration.ts";
import { RequestTable } from "./request-table.ts";
import { SessionTable } from "./session-table.ts";
import { TurnInputTable } from "./turn-input-table.ts";
import { TurnTable } from "./turn-table.ts";

/** All that is stored of sessions, kept in step with the sandbox's events. */
export class SessionStore {
  readonly sessions: SessionTable;
  readonly turns: TurnTable;
  readonly inputs: TurnInputTable;
  readonly conversations: ConversationTable;
  readonly transcripts: Transcripts;
  readonly requests: RequestTable;
  /** Who is answering each request just now. The daemon may report the answer before its call returns. */
  readonly answerers = new Map<string, Actor>();
  readonly #events: Dependencies["events"];

  constructor({ database, events }: Pick<Dependencies, "database" | "events">) {
    this.sessions = new SessionTable(database);
    this.turns = new TurnTable(database);
    this.inputs = new TurnInputTable(database);
    this.conversations = new ConversationTable(database);
    this.transcripts = new Transcripts(database);
    this.requests = new RequestTable(database);
    this.#events = events;
    database.migrate("harness_log", [() => moveFromHarnessLog(database, this)]);
  }

  /** Stores and emits an event of a turn. One that arrives after the turn has ended is dropped. */
  record(event: AgentEvent): void {
    const open = this.turns.open(event.turn);
    if (open?.turn.session !== event.session) return;
    if (event.type === "request.closed" && !this.requests.close(event.request, event.outcome)) return;
    this.#events.emit(event.type === "request.closed" ? { ...event, by: this.#answererOf(event) } : event);
    switch (event.type) {
      case "message":
      case "reasoning":
      case "tool.call":
      case "tool.result":
        this.transcripts.append({ at: isoTime(Date.now()), ...event });
        break;
      case "request.opened":
        this.requests.add(event.session, event.request);
        break;
      case "turn.usage":
        this.turns.put({ ...open.turn, usage: event.usage }, open.progress);
        break;
    }
  }

  /** Who answered a request. That comes from the API call, because the container could name anyone. */
  #answererOf({ request, outcome }: { request: string; outcome: string }): Actor | undefined {
    return outcome === "expired" || outcome === "withdrawn" ? undefined : this.answerers.get(request);
  }

  remove(session: string): void {
    this.requests.removeAll(session);
    this.transcripts.remove(session);
    this.conversations.remove(session);
    this.turns.removeAll(session);
    this.sessions.remove(session);
  }
}

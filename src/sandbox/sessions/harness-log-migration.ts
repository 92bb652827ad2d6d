import type { Database } from "../../objects/database.ts";
import type { ConversationTable } from "./conversation-table.ts";
import type { TurnInputTable } from "./turn-input-table.ts";

const CONVERSATION_LOG = "engine";
const INPUT_LOG_PREFIX = "order:";
const OURS = `log = '${CONVERSATION_LOG}' OR log LIKE '${INPUT_LOG_PREFIX}%'`;

interface Tables {
  readonly conversations: ConversationTable;
  readonly inputs: TurnInputTable;
}

/**
 * Paddock 0.1.0 kept conversations and queued prompts in the harness's log table, as JSON cut into parts. This moves
 * them to our own tables. It reads that table directly, because a later `agents` may no longer know its layout.
 */
export function moveFromHarnessLog(database: Database, { conversations, inputs }: Tables): void {
  if (!database.first("SELECT 1 FROM sqlite_master WHERE name = 'container_log'")) return;
  const entries = database.all<{ session: string; log: string; seq: number }>(
    `SELECT session, log, seq FROM container_log WHERE part = 0 AND (${OURS}) ORDER BY session, log, seq`,
  );
  for (const { session, log, seq } of entries) {
    const query = "SELECT data FROM container_log WHERE session = ? AND log = ? AND seq = ? ORDER BY part";
    const parts = database.all<{ data: string }>(query, session, log, seq);
    const value = JSON.parse(parts.map(({ data }) => data).join(""));
    if (log === CONVERSATION_LOG) conversations.append(session, value);
    else inputs.add(log.slice(INPUT_LOG_PREFIX.length), value);
  }
  database.run(`DELETE FROM container_log WHERE ${OURS}`);
}

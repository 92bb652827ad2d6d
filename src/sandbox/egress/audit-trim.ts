import type { Database } from "../../objects/database.ts";
import type { AuditQuery, DroppedRequests } from "../../protocol/api/egress.ts";
import { limits } from "../../protocol/limits/index.ts";

const KEPT = limits.auditOldestEntries + limits.auditNewestEntries;
const OTHER_HOSTS = "*";

/**
 * Replaces the middle of a full log with counts by host. The oldest entries stay, so that no flood
 * can erase what came before it, and each decision has its own room.
 */
export function trimAudit(database: Database): void {
  // Counting reads every row, and most logs never come near the limit.
  if (database.number("SELECT max(seq) FROM audit") <= KEPT) return;
  for (const decision of ["allowed", "denied"]) {
    const excess = database.number("SELECT count(*) FROM audit WHERE entry ->> 'decision' = ?", decision) - KEPT;
    if (excess <= 0) continue;
    const dropped = database.all<DroppedRequests>(
      `DELETE FROM audit WHERE seq IN (
         SELECT seq FROM audit WHERE entry ->> 'decision' = ?1 ORDER BY seq DESC LIMIT ?2 OFFSET ?3)
       RETURNING ?1 AS decision, entry ->> 'host' AS host, coalesce(entry ->> 'count', 1) AS count,
         coalesce(entry ->> 'firstAt', entry ->> 'at') AS firstAt, entry ->> 'at' AS lastAt`,
      decision,
      excess,
      limits.auditNewestEntries,
    );
    countDropped(database, decision, dropped);
  }
}

/** The counts that could concern a query, largest first. */
export function droppedFor(database: Database, { decision, host, since = "" }: AuditQuery): DroppedRequests[] {
  return database.all(
    `SELECT decision, host, count, first_at AS firstAt, last_at AS lastAt FROM audit_dropped
     WHERE decision = coalesce(?, decision) AND host IN (coalesce(?, host), ?) AND last_at >= ? ORDER BY count DESC`,
    decision ?? null,
    host ?? null,
    OTHER_HOSTS,
    since,
  );
}

function countDropped(database: Database, decision: string, dropped: readonly DroppedRequests[]): void {
  const rows = database.all<{ host: string }>("SELECT host FROM audit_dropped WHERE decision = ?", decision);
  const hosts = new Set(rows.map(({ host }) => host));
  for (const { host, count, firstAt, lastAt } of dropped) {
    if (hosts.size < limits.auditDroppedHosts) hosts.add(host);
    database.run(
      `INSERT INTO audit_dropped VALUES (?1, ?2, ?3, ?4, ?5)
       ON CONFLICT DO UPDATE SET count = count + ?3, first_at = min(first_at, ?4), last_at = max(last_at, ?5)`,
      ...[decision, hosts.has(host) ? host : OTHER_HOSTS, count, firstAt, lastAt],
    );
  }
}

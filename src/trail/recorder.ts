import { waitUntil } from "cloudflare:workers";
import type { Env } from "../env.ts";
import { logError, logInfo } from "../objects/log.ts";
import type { ActivityEntry } from "../protocol/api/activity.ts";
import { isoTime } from "../protocol/fields.ts";
import { randomId } from "../protocol/ids.ts";
import { limits } from "../protocol/limits/index.ts";
import { shortened, visible } from "../protocol/plain-text.ts";
import type { Report } from "./entries.ts";
import { trailOf } from "./trail.ts";

// No call waits for the trail. Entries gather in the isolate for a moment, and go to their owner's object together.

/** A write costs about as much for one entry as for a hundred. */
const GATHER_MS = 1000;
/** Before each attempt. Together they are within the time that the platform gives a request after its reply. */
const PAUSES_MS = [0, 200, 2000, 8000];

type Trails = Pick<Env, "TRAILS">;

/** By owner, and then by id, so that a short call's ending takes the place of its start. */
const unsent = new Map<string, { reports: Map<string, Report>; dueAt: number }>();

/** Puts something in an owner's trail. Given the `id` and `at` of an entry that had `started`, it ends that one. */
export function record(
  env: Trails,
  owner: string,
  fields: Omit<ActivityEntry, "id" | "at">,
  started?: Pick<ActivityEntry, "id" | "at">,
): ActivityEntry {
  const { id, at } = started ?? { id: randomId(), at: isoTime(Date.now()) };
  const summary = shortened(visible(tidied(fields.summary)), limits.activitySummaryChars);
  const entry = { id, at, ...fields, summary };
  gather(env, owner, entry, started !== undefined);
  return entry;
}

/** Ends an entry that had started, in the same words. */
export function recordSuccess(env: Trails, owner: string, started: ActivityEntry): void {
  gather(env, owner, { ...started, outcome: "done" }, true);
}

function gather(env: Trails, owner: string, entry: ActivityEntry, isEnding: boolean): void {
  const batch = unsent.get(owner) ?? { reports: new Map<string, Report>(), dueAt: 0 };
  batch.reports.set(entry.id, { entry, isEnding: batch.reports.get(entry.id)?.isEnding ?? isEnding });
  unsent.set(owner, batch);
  // The request that begins a batch sends it. One that is overdue has lost its request, and this one takes over.
  if (batch.dueAt < Date.now()) {
    batch.dueAt = Date.now() + 2 * GATHER_MS;
    waitUntil(scheduler.wait(GATHER_MS).then(() => sendGathered(env, owner)));
  }
}

/** Sends at once what has gathered for the owner. It never fails: what cannot be stored goes to the Worker's log. */
export async function sendGathered(env: Trails, owner: string): Promise<void> {
  const reports = [...(unsent.get(owner)?.reports.values() ?? [])];
  unsent.delete(owner);
  if (reports.length === 0) return;
  for (const pause of PAUSES_MS) {
    if (pause > 0) await scheduler.wait(pause);
    try {
      return await trailOf(env, owner).entries.add(reports);
    } catch (error) {
      logError("writing the trail failed", error, { owner, entries: reports.length });
    }
  }
  for (const { entry } of reports) {
    const { at, actor, operation, sandbox, task, outcome } = entry;
    logInfo("not in the trail", {
      owner,
      at,
      person: actor.person,
      token: actor.token,
      operation,
      sandbox,
      task,
      outcome,
    });
  }
}

/** On one line, and without a token that someone has pasted in place of an id. */
function tidied(summary: string): string {
  return summary
    .replaceAll(/\bpd[kt]1\.\S+/g, "…")
    .replaceAll(/\s+(:?)/g, (_, colon) => colon || " ")
    .trim();
}

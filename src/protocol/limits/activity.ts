import { DAY_MS, KIB } from "./units.ts";

export const activityLimits = {
  /** How long an entry of the trail is kept. Nothing removes one sooner. */
  activityMs: 90 * DAY_MS,
  /** Entries a day that each person or token gets in full. Past it, their calls are counted by operation and sandbox. */
  activityEntriesPerDay: 20_000,
  /** Entries a day that each operation still gets in full past that, and as many for its refusals. */
  activityEntriesPerOperation: 100,
  /** An entry's summary. A longer one is cut. */
  activitySummaryChars: 500,
  /** Hosts that the entry of a deleted sandbox names, of those reached and again of those denied. The rest are counted as `*`. */
  activityHosts: 100,
  /** Answered requests that a task's record lists. Earlier ones stay in the trail. */
  taskAnsweredRequests: 1000,
  /** Repository patterns in an owner's policy. */
  policyRepos: 100,
  /** A whole policy, as JSON. */
  policyBytes: 512 * KIB,
} as const;

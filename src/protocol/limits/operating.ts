import { DAY_MS, MIB } from "./units.ts";

export const operatingLimits = {
  /** How far back the overview looks for failed tasks, runs and webhooks. */
  overviewFailuresMs: 7 * DAY_MS,
  /** The things that run, and those that failed, which the overview names for one owner. It counts the rest. */
  overviewItems: 20,
  /** Owners in one page of the overview. */
  overviewOwners: 100,
  /** A log or diff in an export that is longer than this goes on in further files. */
  exportPartBytes: 16 * MIB,
  /** The list of a sandbox's files, for an export to have them. That is about 200,000 files. Past it they count as missing. */
  exportedFileListBytes: 20 * MIB,
} as const;

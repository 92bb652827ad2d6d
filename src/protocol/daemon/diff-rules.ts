import * as z from "zod";
import { asManyAsFit } from "../as-many-as-fit.ts";
import { atMostBytes } from "../fields.ts";
import { limits } from "../limits/index.ts";

/** Paths of the checkout, with one character for each byte. */
export const workPaths = z.array(z.string()).check(atMostBytes(limits.setUpBytes, JSON.stringify));

/** Each path that set-up wrote, and what it left there. */
export const setUpRecord = z
  .array(z.tuple([z.string(), z.string()]))
  .check(atMostBytes(limits.setUpBytes, JSON.stringify));

/** What decides a checkout's diff besides its starting commit. The Worker keeps it, where the agent cannot write. */
export const diffRules = z
  .object({
    /** More patterns, which the `.gitignore` files override. */
    ignore: z.array(z.string()).check(atMostBytes(2 * limits.ignoreBytes, JSON.stringify)),
    /** The folder was checked out with CRLF for LF, as under git's `core.autocrlf`. */
    autocrlf: z.boolean(),
    setUp: setUpRecord,
  })
  .partial();
export type DiffRules = z.infer<typeof diffRules>;
export type SetUpRecord = z.infer<typeof setUpRecord>;

/** The earlier record stays, since a crash may bring back the disk that it describes. */
export function joinRecords(later: SetUpRecord, earlier: SetUpRecord = []): SetUpRecord {
  const distinct = new Map([...later, ...earlier].map((line) => [String(line), line]));
  return asManyAsFit([...distinct.values()], limits.setUpBytes);
}

/** Set for the process of an install, so that the daemon can tell it from a caller's own. */
export const INSTALL_VARIABLE = "PADDOCK_INSTALL";

/** In milliseconds, by the container's clock. */
export interface Period {
  readonly from: number;
  readonly to: number;
}

/** What the daemon knows of an install, from which the tool works out which files that wrote. */
export interface InstallWatch {
  readonly path: string;
  readonly during: Period;
  /** When anything else ran that may have written files. */
  readonly others: readonly Period[];
  /** The paths that were in the diff before, or that those others wrote. They stay in it. */
  readonly work: readonly string[];
}

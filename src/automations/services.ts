import type { PaddockClient } from "../client/client.ts";
import type { GitHub } from "../github/github.ts";
import type { Database } from "../objects/database.ts";
import type { Jobs } from "../objects/jobs.ts";
import type { Actor } from "../protocol/actor.ts";
import { type ErrorCode, PaddockError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits/index.ts";
import { SECOND_MS } from "../protocol/limits/units.ts";

/** What every part of the object stands on. Its jobs run one after another, so no two of them race. */
export interface Services {
  readonly database: Database;
  readonly jobs: Jobs;
  /** The public API, with the owner's authority. `actor` is who goes on record for the call. */
  paddock(actor?: Actor): PaddockClient;
  github(): Promise<GitHub>;
  /** Puts a refusal in the owner's trail, for a trigger that got no further than here. */
  refused(actor: Actor, summary: string, refusal: PaddockError): void;
}

const TEMPORARY: readonly ErrorCode[] = ["unavailable", "interrupted", "internal", "upstream_failed", "rate_limited"];

/** Whether the same call might work later. */
export function isTemporary(error: unknown): boolean {
  const known = PaddockError.from(error);
  return !known || TEMPORARY.includes(known.code);
}

/** When to try again after the nth failure in a row, if at all. */
export function retryTime(error: unknown, failures: number): number | undefined {
  return isTemporary(error) && failures < limits.gitHubAttempts ? Date.now() + 3 ** failures * SECOND_MS : undefined;
}

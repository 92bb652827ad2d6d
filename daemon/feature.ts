import type { EventEmitter } from "node:events";
import type { Activity } from "./activity.ts";
import type { Environment } from "./environment.ts";
import type { Routes } from "./routes.ts";

/** What a feature of the daemon mounts itself on. Only requests that carry the token get this far. */
export interface Daemon {
  readonly routes: Routes;
  readonly activity: Activity;
  readonly environment: Environment;
  /** Emits the id of a caller's token when it is revoked or expires. */
  readonly endedTokens: EventEmitter;
  readonly bootId: string;
  /** How many programs it has started for callers. While that stays the same, no new one can have changed the workspace. */
  launches(): number;
}

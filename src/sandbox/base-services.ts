import type { Env } from "../env.ts";
import type { Database } from "../objects/database.ts";
import type { EventLog } from "../objects/event-log.ts";
import type { Jobs } from "../objects/jobs.ts";
import type { RemoteRegistry } from "../registry/registry.ts";
import type { CheckpointRecords } from "./checkpoint-records.ts";
import type { SaveGrant } from "./machine/save-gateway.ts";
import type { SandboxRecord } from "./record.ts";

/** The services that exist before the machine does, and from which it is built. */
export interface BaseServices {
  readonly env: Env;
  /** The Worker's own entrypoints. */
  readonly exports: WorkerExports;
  readonly database: Database;
  readonly jobs: Jobs;
  readonly registry: RemoteRegistry;
  readonly record: SandboxRecord;
  readonly events: EventLog;
  readonly checkpointRecords: CheckpointRecords;
  /** Runs `work` each time that the object starts, before any call or job. Keep it short. */
  onStart(work: () => Promise<void> | void): void;
}

export interface WorkerExports {
  Egress(options: { props: { owner: string; sandboxId: string } }): Fetcher;
  SaveGateway(options: { props: SaveGrant }): Fetcher;
  readonly DirectoryBackupGateway: unknown;
}

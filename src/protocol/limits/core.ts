import { DAY_MS, HOUR_MS, KIB, MIB, MINUTE_MS, SECOND_MS } from "./units.ts";

export const coreLimits = {
  /** The JSON body of a request that carries `stdin` or images, or of a request to `/mcp`. */
  requestBytes: 16 * MIB,
  /** Any other JSON request body. */
  smallRequestBytes: 2 * MIB,
  /** How deeply a request may nest. */
  requestDepth: 64,
  /** The fields of all the objects in a request. */
  requestFields: 16_000,
  /** Those fields together with the items of all its lists. */
  requestValues: 150_000,
  /** How long the rest of a refused JSON body is read and dropped, so that its sender gets to see why. */
  refusedRequestMs: SECOND_MS,
  /** Items in a page, unless `limit` says otherwise. */
  defaultPageItems: 100,
  /** Items in a page. */
  pageItems: 1000,
  /** The name of an owner, a sandbox, a token or a checkpoint. */
  nameChars: 256,
  /** Labels of a sandbox, or metadata entries of a checkpoint. */
  labels: 32,
  /** One label's value. */
  labelChars: 256,
  /** The variables of a sandbox or a command, names and values together. */
  envBytes: 64 * KIB,
  /** Sandboxes of one owner, unless the admin sets another quota. */
  sandboxesPerOwner: 1000,
  /** Sandboxes of one owner that run at once, unless the admin sets another quota. */
  runningPerOwner: 25,
  /** Tokens of one owner. */
  tokensPerOwner: 10_000,
  /** Checkpoints of one owner. */
  checkpointsPerOwner: 1000,
  /** Checkpoints taken with the tokens for one sandbox, which are counted apart from the owner's. */
  checkpointsPerSandboxTokens: 100,
  /** What a checkpoint holds besides files: settings, sessions and checkouts. */
  checkpointRecordBytes: 24 * MIB,
  /** How long an `Idempotency-Key` is remembered. */
  idempotencyMs: DAY_MS,
  /** Remembered `Idempotency-Key`s of one owner. The oldest go first. */
  idempotencyKeys: 10_000,
  /** Those of the tokens for one sandbox, which are counted apart from the owner's. */
  idempotencyKeysPerSandbox: 1000,
  /** The shortest idle time before a sandbox sleeps. */
  minIdleTimeoutMs: 5 * SECOND_MS,
  /** The idle time, unless `idleTimeoutMs` says otherwise. */
  defaultIdleTimeoutMs: 10 * MINUTE_MS,
  /** The longest idle time. */
  maxIdleTimeoutMs: DAY_MS,
  /** The longest lifetime of a sandbox or a token that has one. */
  maxLifetimeMs: 3650 * DAY_MS,
  /** From the start of one save to the start of the next, while programs run. */
  autosaveMs: 15 * SECOND_MS,
  /** How long one snapshot, backup or restore may take. */
  backupMs: HOUR_MS,
  /** How long a wake may spend on starting containers, over all its tries. Restoring a backup is not counted. */
  startMs: 4 * MINUTE_MS,
  /** How long the first try at a start may take before it is given up. Each try that runs out doubles it. */
  firstStartTryMs: 30 * SECOND_MS,
  /** How long Paddock waits for the platform to stop a container. */
  stopMs: 20 * SECOND_MS,
  /** One pack, which is what a save sends to R2 in one request. */
  savePackBytes: 32 * MIB,
  /** The packs of one save. They are enough for the largest disk. */
  savePacks: 8000,
  /** How deep the saved folders may be nested. A deeper one fails the save, as it might not restore. */
  saveFolderDepth: 4000,
  /** Events kept for a sandbox. The oldest go first. */
  events: 100_000,
  /** The size of those events together. */
  eventLogBytes: 128 * MIB,
  /** One event. */
  eventBytes: MIB,
} as const;

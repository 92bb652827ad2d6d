/** A backup's record, as `@cloudflare/sandbox` writes and reads it. */
export interface Backup {
  readonly id: string;
  readonly dir: string;
  readonly size: number;
  readonly sha256: string;
  readonly format: "tar+zstd/1";
}

/**
 * A sandbox's files at one moment, kept twice: as a snapshot, which is quick but tied to its image
 * and expires, and as backups in R2, which are neither. The backups are taken second, so they are
 * never the older of the two. Format 1 always has a snapshot, and has no patches and no fingerprint.
 */
export interface Save {
  readonly format: 1 | 2;
  readonly id: string;
  /** When it began, in epoch milliseconds. All that was written before then is in it. */
  readonly at: number;
  /** None is taken of a disk that it would not keep faithfully. */
  readonly snapshot?: Snapshot | undefined;
  readonly backups: readonly Backup[];
  /** Laid over the backups, in order: what those left out, and what changed while they were read. */
  readonly patches?: readonly Backup[];
  /** A hash of the files' names and metadata, to check the snapshot by. Absent if files changed during the save. */
  readonly fingerprint?: string | undefined;
  /** Files changed while the backups were read, and no patch holds the changes. */
  readonly live?: boolean;
}

interface Snapshot {
  readonly id: string;
  readonly imageId: string;
  /** How many snapshots it stands on, itself included. */
  readonly depth: number;
}

export const SAVES_PREFIX = "saves/";

/** All of a save's objects in R2 lie under this prefix. */
export function savePrefix(saveId: string): string {
  return `${SAVES_PREFIX}${saveId}/`;
}

/** The key of an empty object that says which platform snapshot a save needs. */
export function snapshotMarker(saveId: string, snapshotId: string): string {
  return `${savePrefix(saveId)}snapshot/${snapshotId}`;
}

export function snapshotOfMarker(key: string): string | undefined {
  return /^saves\/[^/]+\/snapshot\/(.+)$/.exec(key)?.[1];
}

/** The key of what a checkpoint holds besides files. */
export function checkpointKey(checkpointId: string): string {
  return `checkpoints/${checkpointId}.json`;
}

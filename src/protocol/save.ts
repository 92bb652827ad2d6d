/** A backup's record, as `@cloudflare/sandbox` writes and reads it. */
interface Backup {
  readonly id: string;
  readonly dir: string;
  readonly size: number;
  readonly sha256: string;
  readonly format: "tar+zstd/1";
}

interface ArchivedSnapshot {
  readonly id: string;
  readonly imageId: string;
  /** How many snapshots it stands on, itself included. */
  readonly depth: number;
}

/** It passes from save to save until the next is taken, as it has the packages and tools that a backup lacks. */
export interface Snapshot extends ArchivedSnapshot {
  /** The id, time and root of the save that it was taken with. */
  readonly saveId: string;
  readonly at: number;
  readonly root: string;
}

interface AnySave {
  readonly id: string;
  /** When it began, in epoch milliseconds. All that was written before then is in it. */
  readonly at: number;
  /** Files changed all the while that its backup was read, so they are not of one instant. */
  readonly live?: boolean | undefined;
}

/** What 0.1.0 wrote: an archive of each folder. */
export interface ArchivedSave extends AnySave {
  readonly format: 1;
  readonly backups: readonly Backup[];
  readonly snapshot?: ArchivedSnapshot;
}

export interface Pack {
  /** `<id of the save that sent it>/packs/<its SHA-256>`. Later saves and forks share it. */
  readonly name: string;
  readonly bytes: number;
}

/** `save-format.ts` describes what lies in R2. */
export interface PackedSave extends AnySave {
  readonly format: 2;
  readonly root: string;
  readonly manifestPacks: readonly Pack[];
  readonly filePacks: readonly Pack[];
  /** The whole disk, which starts quickly but is tied to its image and expires. */
  readonly snapshot?: Snapshot | undefined;
  /** The machine's observers have put what they keep with a save under its prefix. */
  readonly hasAttachments?: boolean;
}

/** A sandbox's files at one moment. */
export type Save = ArchivedSave | PackedSave;

export function packsOf(save: Save): Pack[] {
  return save.format === 2 ? [...save.manifestPacks, ...save.filePacks] : [];
}

/** What must be held in the registry for the save to stay whole: its id, and the objects that it shares, by name. */
export function partsOf(save: Save): string[] {
  const marker = save.format === 2 && save.snapshot ? [snapshotMarker(save.snapshot)] : [];
  return [save.id, ...marker, ...packsOf(save).map(({ name }) => name)];
}

export function storedBytesOf(save: Save): number {
  const sizes = save.format === 1 ? save.backups.map(({ size }) => size) : packsOf(save).map(({ bytes }) => bytes);
  return sizes.reduce((sum, size) => sum + size, 0);
}

export const SAVES_PREFIX = "saves/";

/** All that a save itself has put in R2 lies under this prefix. */
export function savePrefix(saveId: string): string {
  return `${SAVES_PREFIX}${saveId}/`;
}

export function packName(saveId: string, sha256: string): string {
  return `${saveId}/packs/${sha256}`;
}

export function isSaveId(part: string): boolean {
  return !part.includes("/");
}

export function sha256OfPack(name: string): string {
  return name.slice(name.lastIndexOf("/") + 1);
}

/** The key in R2 of a pack or a marker. */
export function keyOf(name: string): string {
  return `${SAVES_PREFIX}${name}`;
}

/** The name of an empty object that says that a platform snapshot is still needed. */
export function snapshotMarker({ saveId, id }: Snapshot): string {
  return `${saveId}/snapshot/${id}`;
}

export function snapshotOfMarker(key: string): string | undefined {
  return /^saves\/[^/]+\/snapshot\/(.+)$/.exec(key)?.[1];
}

/** The key of what a checkpoint holds besides files. */
export function checkpointKey(checkpointId: string): string {
  return `checkpoints/${checkpointId}.json`;
}

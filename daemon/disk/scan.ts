import { randomBytes } from "node:crypto";
import { type BigIntStats, closeSync, constants, fstatSync } from "node:fs";
import { limits } from "../../src/protocol/limits/index.ts";
import { MIB } from "../../src/protocol/limits/units.ts";
import { pathBytes, type RawPath } from "../../src/protocol/raw-path.ts";
import { type Attributes, type Head, headOf } from "../../src/protocol/save-format.ts";
import { type Contents, holeBytes } from "./contents.ts";
import {
  entriesIn,
  identityOf,
  kindOf,
  type Location,
  linkTarget,
  locationIn,
  open,
  stampOf,
  statsAt,
} from "./tree.ts";

const LARGE_HOLE_BYTES = BigInt(MIB);
/** A change time further ahead than this comes from a clock that has been set back since. */
const FUTURE_MS = 1000n;

export interface Entry {
  readonly name: RawPath;
  readonly head: Head;
  /** Empty if the entry could change again and keep it. */
  readonly stamp: string;
  readonly folder?: Folder;
}

interface Folder {
  readonly stats: BigIntStats;
  entries?: Entry[];
  /** All that is in it has been read, at any depth. */
  isDone?: boolean;
}

/** What the scans of one save share. */
export interface Findings {
  readonly contents: Contents;
  readonly heads: Map<string, Head>;
  /** The name of each set of hard links, by the file's identity. */
  readonly linkGroups: Map<string, string>;
  /** The identities of the folders in which something changed during a scan, and of those above them. */
  readonly busyFolders: Set<string>;
}

export interface Moment {
  /** Whatever changes after the moment has a change time of this or later. */
  readonly since: bigint;
  /** The identities of files that a process is writing, which it may do without moving their change time. */
  readonly written: ReadonlySet<string>;
  /** Those of them that a running process has mapped, and so may change unseen while they are read. */
  readonly mapped: ReadonlySet<string>;
  /** The inodes of mapped files whose pages may have stayed dirty, so that a later write moves no change time. */
  readonly unflushed: ReadonlySet<bigint>;
}

/**
 * Reads the saved folders. If nothing that it reads has changed since the moment, it has the files of that one instant,
 * however long it took and whatever has changed behind it.
 */
export class Scan {
  readonly roots: Entry[];
  isExact = true;
  hasLargeHoles = false;
  readonly #findings: Findings;
  readonly #moment: Moment;
  readonly #above: string[] = [];

  constructor(roots: readonly RawPath[], findings: Findings, moment: Moment) {
    this.#findings = findings;
    this.#moment = moment;
    this.roots = roots.map((root) => {
      const stats = statsAt(pathBytes(root));
      if (!stats?.isDirectory()) throw new Error(`${root} is not a folder`);
      return this.#folder(root, stats);
    });
  }

  /** Reads the folders that are `wanted` and not yet read. */
  async read(wanted: (stats: BigIntStats) => boolean = () => true): Promise<void> {
    for (const { name, folder } of this.roots) if (folder) await this.#visit(folder, pathBytes(name), wanted);
  }

  async #visit(folder: Folder, location: Location, wanted: (stats: BigIntStats) => boolean): Promise<void> {
    if (folder.isDone || !wanted(folder.stats)) return;
    if (this.#above.length > limits.saveFolderDepth)
      throw new Error(`folders are nested more than ${limits.saveFolderDepth} deep`);
    const fd = open(location, constants.O_DIRECTORY);
    this.#above.push(identityOf(folder.stats));
    try {
      if (fd === undefined) return this.#sawChange();
      const isListed = folder.entries !== undefined;
      folder.entries ??= await this.#list(fd);
      const stats = fstatSync(fd, { bigint: true });
      if (identityOf(stats) !== this.#above.at(-1) || (!isListed && this.#hasChanged(stats))) this.#sawChange();
      for (const entry of folder.entries)
        if (entry.folder) await this.#visit(entry.folder, locationIn(fd, entry.name), wanted);
      folder.isDone = folder.entries.every((entry) => !entry.folder || entry.folder.isDone);
    } finally {
      this.#above.pop();
      if (fd !== undefined) closeSync(fd);
    }
  }

  async #list(fd: number): Promise<Entry[]> {
    const entries: Entry[] = [];
    for (const [name, stats] of entriesIn(fd)) {
      const kind = kindOf(stats);
      if (!kind) continue;
      if (kind === "d") {
        entries.push(this.#folder(name, stats));
        continue;
      }
      this.hasLargeHoles ||= stats.size >= LARGE_HOLE_BYTES && holeBytes(stats) >= LARGE_HOLE_BYTES;
      const stamp = stampOf(stats);
      const head = this.#findings.heads.get(stamp);
      const entry = head ? { name, head, stamp } : await this.#readAfresh(name, locationIn(fd, name), stats);
      if (entry) entries.push(entry);
      else this.#sawChange();
    }
    return entries;
  }

  #folder(name: RawPath, stats: BigIntStats): Entry {
    const stamp = this.#hasChanged(stats) ? "" : stampOf(stats);
    return { name, head: this.#findings.heads.get(stamp) ?? this.#head("d", stats, ""), stamp, folder: { stats } };
  }

  async #readAfresh(name: RawPath, location: Location, listed: BigIntStats): Promise<Entry | undefined> {
    const read = listed.isFile() ? await this.#readFile(location) : this.#readLink(location, listed);
    if (!read) return undefined;
    const { head, stats } = read;
    const stamp = stampOf(stats);
    const isSteady = stamp === stampOf(listed) && !this.#hasChanged(stats);
    const { mapped, written, unflushed } = this.#moment;
    if (!isSteady || mapped.has(identityOf(stats))) this.#sawChange();
    if (!isSteady || written.has(identityOf(stats)) || unflushed.has(stats.ino)) return { name, head, stamp: "" };
    this.#findings.heads.set(stamp, head);
    return { name, head, stamp };
  }

  /** The stats are from after the reading. */
  async #readFile(location: Location): Promise<{ head: Head; stats: BigIntStats } | undefined> {
    const fd = open(location, constants.O_RDONLY);
    if (fd === undefined) return undefined;
    try {
      const before = fstatSync(fd, { bigint: true });
      if (!before.isFile()) return undefined;
      const chunks = await this.#findings.contents.read(fd, before);
      return { head: this.#head("f", before, chunks.join()), stats: fstatSync(fd, { bigint: true }) };
    } finally {
      closeSync(fd);
    }
  }

  #readLink(location: Location, stats: BigIntStats): { head: Head; stats: BigIntStats } | undefined {
    const target = linkTarget(location);
    return target === undefined ? undefined : { head: this.#head("l", stats, target), stats };
  }

  #head(kind: Attributes["kind"], stats: BigIntStats, content: string): Head {
    const linkGroup = kind === "f" && stats.nlink > 1n ? this.#linkGroup(identityOf(stats)) : "";
    const [mode, mtimeMicros] = [Number(stats.mode) & 0o7777, Number(stats.mtimeNs / 1000n)];
    return headOf({ kind, mode, mtimeMicros, linkGroup, content });
  }

  /** Not the inode's number, which a restore changes and may give to another file. */
  #linkGroup(identity: string): string {
    const group = this.#findings.linkGroups.get(identity) ?? randomBytes(9).toString("base64url");
    this.#findings.linkGroups.set(identity, group);
    return group;
  }

  #hasChanged({ ctimeMs }: BigIntStats): boolean {
    return ctimeMs >= this.#moment.since && ctimeMs < BigInt(Date.now()) + FUTURE_MS;
  }

  #sawChange(): void {
    this.isExact = false;
    const { busyFolders } = this.#findings;
    for (const identity of this.#above) busyFolders.add(identity);
  }
}

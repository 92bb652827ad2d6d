import {
  type BigIntStats,
  constants,
  fdatasyncSync,
  lstatSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  statSync,
} from "node:fs";
import { isWithin } from "../../src/protocol/paths.ts";
import { pathBytes, type RawPath } from "../../src/protocol/raw-path.ts";
import { whileOpen } from "./tree.ts";

export interface Process {
  readonly pid: number;
  readonly parent: number;
  readonly uid: number;
}

/** A file through which a process can write without opening it again. */
export interface OpenFile {
  readonly pid: number;
  readonly stats: BigIntStats;
  /** Given if the file is mapped into the process's memory. */
  readonly mappedPath?: RawPath;
}

export interface OpenFiles {
  readonly files: OpenFile[];
  /** The inodes of files that were mapped by a name that is gone. They may have another, but cannot be found to flush them. */
  readonly unflushable: Set<bigint>;
}

/** A line of `/proc/<pid>/maps` for a file whose memory is the file itself, and not a private copy. */
const SHARED_MAPPING = /^\S+ ...s \S+ \S+ (\d+) +(\/[^\n]*)/gm;

export function allProcesses(): Process[] {
  return readdirSync("/proc").flatMap((pid) => {
    const [, parent, uid] = (/^\d+$/.test(pid) && /^PPid:\t(\d+)$.*?^Uid:\t(\d+)/ms.exec(read(`${pid}/status`))) || [];
    return parent ? { pid: Number(pid), parent: Number(parent), uid: Number(uid) } : [];
  });
}

/** A process runs for as long as any of its threads does. */
export function isRunning(pid: number): boolean {
  return listed(`${pid}/task`).some((thread) => /^State:\t[^TtZX]/m.test(read(`${pid}/task/${thread}/status`)));
}

/** The files under `roots` that these processes have mapped, or open for writing. */
export function openFiles(processes: readonly Process[], roots: readonly RawPath[]): OpenFiles {
  const files: OpenFile[] = [];
  const unflushable = new Set<bigint>();
  for (const { pid } of processes) {
    for (const fd of listed(`${pid}/fd`)) {
      const link = `/proc/${pid}/fd/${fd}`;
      ifWithinReach(() => {
        // The link's own mode says how the file was opened.
        if (lstatSync(link).mode & constants.S_IWUSR && isUnder(roots, readlinkSync(link, "latin1")))
          files.push({ pid, stats: statSync(link, { bigint: true }) });
      });
    }
    const mappings = mappingsOf(pid, roots);
    for (const { inode, path } of mappings) if (path.endsWith(" (deleted)")) unflushable.add(inode);
    for (const mappedPath of new Set(mappings.map(({ path }) => path)))
      ifWithinReach(() => files.push({ pid, mappedPath, stats: lstatSync(pathBytes(mappedPath), { bigint: true }) }));
  }
  return { files, unflushable };
}

function mappingsOf(pid: number, roots: readonly RawPath[]): { inode: bigint; path: RawPath }[] {
  return Array.from(read(`${pid}/maps`).matchAll(SHARED_MAPPING), ([, inode = "", path = ""]) => ({
    inode: BigInt(inode),
    path: path.replaceAll("\\012", "\n"),
  })).filter(({ path }) => isUnder(roots, path));
}

function isUnder(roots: readonly RawPath[], path: RawPath): boolean {
  return roots.some((root) => isWithin(path, root));
}

/**
 * A write through `mmap` moves a file's change time only if it is the first to a clean page. Flushing makes every
 * page clean, so the next such write shows like any other.
 */
export function flushMapped(files: readonly OpenFile[]): void {
  for (const path of new Set(files.flatMap(({ mappedPath }) => mappedPath ?? [])))
    ifWithinReach(() => whileOpen(pathBytes(path), constants.O_RDONLY, fdatasyncSync));
}

function read(path: string): string {
  return ifWithinReach(() => readFileSync(`/proc/${path}`, "latin1")) ?? "";
}

function listed(path: string): string[] {
  return ifWithinReach(() => readdirSync(`/proc/${path}`)) ?? [];
}

/** A process may have ended or be another user's, and a file may have been deleted or replaced. */
export function ifWithinReach<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (/^E(NOENT|NOTDIR|SRCH|ACCES|PERM|INVAL|NAMETOOLONG)$/.test(String((error as NodeJS.ErrnoException).code)))
      return undefined;
    throw error;
  }
}

import { constants, fdatasyncSync, readdirSync, readFileSync } from "node:fs";
import { isWithin } from "../../src/protocol/paths.ts";
import { pathBytes, type RawPath, rawPath } from "../../src/protocol/raw-path.ts";
import { whileOpen } from "./tree.ts";

/** A line of `/proc/<pid>/maps` for a file whose memory is the file itself, and not a private copy. */
const SHARED_MAPPING = /^\S+ ...s \S+ \S+ \d+ +(\/[^\n]*)/gm;

/**
 * A write through `mmap` moves a file's change time only if it is the first to a clean page. Flushing makes every
 * page clean, so from here on such a write shows like any other.
 */
export function flushMappedFiles(roots: readonly string[]): void {
  const processes = readdirSync("/proc").filter((name) => /^\d+$/.test(name));
  for (const path of new Set(processes.flatMap(mappedBy))) {
    if (!roots.some((root) => isWithin(path, rawPath(root)))) continue;
    ifWithinReach(() => whileOpen(pathBytes(path), constants.O_RDONLY, fdatasyncSync));
  }
}

function mappedBy(pid: string): RawPath[] {
  const mappings = ifWithinReach(() => readFileSync(`/proc/${pid}/maps`, "latin1")) ?? "";
  return Array.from(mappings.matchAll(SHARED_MAPPING), ([, path = ""]) => path.replaceAll("\\012", "\n"));
}

/** A process may have ended or be another user's, and a file may have been deleted or replaced. */
function ifWithinReach<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (/^E(NOENT|SRCH|ACCES|PERM|NXIO|NAMETOOLONG)$/.test(String((error as NodeJS.ErrnoException).code)))
      return undefined;
    throw error;
  }
}

import type { BigIntStats } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { rawPath } from "../../src/protocol/raw-path.ts";
import type { Hold } from "./hold.ts";
import { flushMapped, isRunning, type OpenFile, type OpenFiles, openFiles } from "./processes.ts";
import { type Findings, Scan } from "./scan.ts";
import type { Surroundings } from "./surroundings.ts";
import { CLOCK_TICK_MS, identityOf } from "./tree.ts";

/** A write moves the change time when it begins, and may still be under way this much later. */
const LONG_WRITE_MS = 2000;
/** Commands that start meanwhile are not held until the next try. */
const BUSY_FOLDER_TRIES = 5;

/**
 * Reads the files of one instant, and disturbs running work as little as that allows. Mostly the first scan has them.
 * If files changed under it, it tries again, each time holding more still and for longer. Only the changes are read
 * again. The last scan is given back even if it is not exact.
 */
export async function capture(
  surroundings: Surroundings,
  hold: Hold,
  known: Pick<Findings, "contents" | "heads">,
): Promise<Scan> {
  const roots = surroundings.roots.map(rawPath);
  const findings: Findings = { ...known, linkGroups: new Map(), busyFolders: new Set() };
  const recently = Date.now() - LONG_WRITE_MS;
  const openNow = (): OpenFiles => openFiles(surroundings.processes(), roots);
  flushMapped(openNow().files);

  const beingWritten = ({ files }: OpenFiles): OpenFile[] => files.filter(({ stats }) => stats.ctimeMs >= recently);
  const holdWriters = (): Promise<void> => hold.add(beingWritten(openNow()).map(({ pid }) => pid));
  const isBusy = (stats: BigIntStats): boolean =>
    stats.ctimeMs >= recently + LONG_WRITE_MS || findings.busyFolders.has(identityOf(stats));

  async function scan(wanted?: typeof isBusy): Promise<Scan> {
    const since = BigInt(Date.now() + 1);
    await delay(CLOCK_TICK_MS);
    const [written, mapped] = [new Set<string>(), new Set<string>()];
    const open = openNow();
    for (const { pid, stats, mappedPath } of beingWritten(open)) {
      // A process that has stopped is not in the middle of a write, but its mapped pages stay dirty.
      const isActive = isRunning(pid);
      if (isActive || mappedPath) written.add(identityOf(stats));
      if (isActive && mappedPath) mapped.add(identityOf(stats));
    }
    const made = new Scan(roots, findings, { since, written, mapped, unflushed: open.unflushable });
    await made.read(wanted);
    return made;
  }

  /** A program that opens a file for each write cannot be told from the rest, so then all are held. */
  async function scanBusyFolders(): Promise<Scan> {
    await holdWriters();
    let made = await scan(isBusy);
    for (let tried = 1; !made.isExact && tried < BUSY_FOLDER_TRIES; tried++) {
      await hold.add("all");
      made = await scan(isBusy);
    }
    return made;
  }

  const attempts = [
    scan,
    // Enough for a database or a log, which go on while the rest is read.
    async () => {
      const made = await scanBusyFolders();
      await hold.release();
      await made.read();
      return made;
    },
    // For an install or a build, which keep moving on to other folders.
    () => holdWriters().then(() => scan()),
  ];
  try {
    for (const attempt of attempts) {
      const made = await attempt();
      if (made.isExact) return made;
    }
    await hold.add("all");
    const made = await scanBusyFolders();
    await made.read();
    return made;
  } finally {
    await hold.release();
  }
}

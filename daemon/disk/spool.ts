import { closeSync, openSync, readSync, statfsSync, unlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Packs that wait on the disk, so that processes which are held still do not wait for the network too. */
export class Spool {
  readonly #path: string;
  readonly #waiting: { fd: number; bytes: number }[] = [];
  #room: number;

  constructor(stateFolder: string) {
    const { bavail, bsize } = statfsSync(stateFolder);
    this.#path = join(stateFolder, "spool");
    // The sandbox's own work must not run out of space for it.
    this.#room = (bavail * bsize) / 4;
  }

  /** False if there is no room. */
  add(pack: Buffer): boolean {
    if (pack.length > this.#room) return false;
    this.#room -= pack.length;
    const fd = openSync(this.#path, "w+");
    // With no name, it goes even if the tool is killed.
    unlinkSync(this.#path);
    writeFileSync(fd, pack);
    this.#waiting.push({ fd, bytes: pack.length });
    return true;
  }

  *drain(): Generator<Buffer> {
    for (const { fd, bytes } of this.#waiting.splice(0)) {
      const pack = Buffer.allocUnsafe(bytes);
      if (readSync(fd, pack, 0, bytes, 0) < bytes) throw new Error("a pack could not be read back from the disk");
      closeSync(fd);
      yield pack;
    }
  }
}

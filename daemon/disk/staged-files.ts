import * as fs from "node:fs";
import * as format from "../../src/protocol/save-format.ts";
import type { Location } from "./tree.ts";

interface StagedFile {
  readonly path: string;
  readonly hasSeveralNames: boolean;
}

/** The files of a restore, while their chunks arrive. Each is named by its place in the manifest. */
export class StagedFiles {
  readonly #folder: string;
  readonly #files = new Map<number, StagedFile>();
  /** Where each chunk that has yet to arrive belongs. */
  readonly #missing = new Map<format.ChunkId, { path: string; offset: number }[]>();

  constructor(folder: string, records: readonly string[]) {
    this.#folder = folder;
    this.remove();
    fs.mkdirSync(folder);
    const linked = new Map<format.Head, StagedFile>();
    for (const [index, record] of records.entries()) {
      const head = format.headIn(record);
      const { kind, linkGroup, content } = format.attributesOf(head);
      if (kind !== "f") continue;
      const file = linked.get(head) ?? this.#plan(index, format.chunksIn(content), linkGroup !== "");
      if (file.hasSeveralNames) linked.set(head, file);
      this.#files.set(index, file);
    }
  }

  write(chunk: format.ChunkId, bytes: Buffer): void {
    for (const { path, offset } of this.#missing.get(chunk) ?? []) {
      const fd = fs.openSync(path, fs.constants.O_WRONLY | fs.constants.O_CREAT);
      // A write that fills the disk is only cut short. It is the next one that fails.
      for (let done = 0; done < bytes.length; ) done += fs.writeSync(fd, bytes, done, undefined, offset + done);
      fs.closeSync(fd);
    }
    this.#missing.delete(chunk);
  }

  requireWhole(): void {
    if (this.#missing.size > 0) throw new Error(`${this.#missing.size} chunks of the save are in none of its packs`);
  }

  move(index: number, destination: Location): void {
    const { path, hasSeveralNames } = this.#files.get(index) as StagedFile;
    if (hasSeveralNames) fs.linkSync(path, destination);
    else fs.renameSync(path, destination);
  }

  remove(): void {
    fs.rmSync(this.#folder, { recursive: true, force: true });
  }

  #plan(index: number, chunks: readonly format.ChunkId[], hasSeveralNames: boolean): StagedFile {
    const path = `${this.#folder}/${index}`;
    let offset = 0;
    for (const chunk of chunks) {
      if (!format.isHole(chunk)) {
        const places = this.#missing.get(chunk) ?? [];
        this.#missing.set(chunk, places);
        places.push({ path, offset });
      }
      offset += format.lengthOf(chunk);
    }
    // No write will give such a file its size.
    if (format.isHole(chunks.at(-1) ?? format.holeOf(0))) {
      fs.writeFileSync(path, "");
      fs.truncateSync(path, offset);
    }
    return { path, hasSeveralNames };
  }
}

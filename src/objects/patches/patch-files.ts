import { Mutex } from "async-mutex";
import { LRUCache } from "lru-cache";
import type { DiffFile, DiffFileList, DiffFileRequest } from "../../protocol/api/diff-files.ts";
import { messageOf, PaddockError } from "../../protocol/errors.ts";
import { limits } from "../../protocol/limits/index.ts";
import { MIB, MINUTE_MS } from "../../protocol/limits/units.ts";
import { type Entry, entriesOf } from "./entries.ts";

/** What one pass over a patch remembers, for the reads that follow it. */
const READ_AHEAD_BYTES = 4 * MIB;
const ENTRY_OVERHEAD_BYTES = 600;

/** A browser must never take an agent's bytes for a page of the API's origin. */
export const PATCH_HEADERS = { "content-type": "text/x-diff", "x-content-type-options": "nosniff" };

/** Gives a diff's patch, or the patch that creates its files as they were before. */
export type OpenPatch = (which: { originals: boolean }) => Promise<ReadableStream<Uint8Array> | null>;

// Shared by all objects in the isolate, as its memory is.
const cachedEntries = new LRUCache<string, Entry>({ maxSize: 16 * MIB, sizeCalculation: sizeOf, ttl: 30 * MINUTE_MS });

/**
 * Reads a patch file by file, whether it comes from a container or from R2. The list and each file's lines are cut from
 * the patch itself, so they cannot differ from what `git apply` would do with it.
 */
export class PatchFiles {
  /** Keeps this object's entries apart from other objects' in the shared cache. */
  readonly #keyPrefix = crypto.randomUUID();
  /** The patch is read by one caller at a time. Callers that want the next files wait, and then find them in the cache. */
  readonly #passes = new Mutex();

  list(open: OpenPatch): Promise<DiffFileList> {
    return this.#passes.runExclusive(() => this.#list(open));
  }

  async #list(open: OpenPatch): Promise<DiffFileList> {
    const files: DiffFile[] = [];
    const remember = this.#readAhead();
    let room = limits.statusBytes;
    for await (const entry of entries(await open({ originals: false }))) {
      room -= JSON.stringify(entry.file).length;
      if (files.length === limits.statusFiles || room < 0) return { files, truncated: true };
      files.push(entry.file);
      remember(entry.file.id, entry);
    }
    return { files, truncated: false };
  }

  async read(open: OpenPatch, { file, original }: DiffFileRequest): Promise<Response> {
    const changed = await this.#find(open, file, { originals: false });
    if (!changed)
      throw new PaddockError("not_found", "The diff has no such file. It may have changed since it was listed.");
    const entry = original
      ? changed.oldBlob && (await this.#find(open, changed.oldBlob, { originals: true }))
      : changed;
    if (!entry) throw new PaddockError("not_found", "There is no earlier version of this file to show.");
    return new Response(entry.patch, { headers: PATCH_HEADERS });
  }

  /** `wanted` is a changed file's id, or for an original file git's id of its content. */
  async #find(open: OpenPatch, wanted: string, which: { originals: boolean }): Promise<Entry | undefined> {
    const cached = (): Entry | undefined => cachedEntries.get(this.#keyPrefix + wanted);
    const pass = async (): Promise<Entry | undefined> => {
      const remember = this.#readAhead();
      let found: Entry | undefined;
      for await (const entry of entries(await open(which))) {
        const key = which.originals ? String(entry.newBlob) : entry.file.id;
        if (key === wanted) found = entry;
        if (found && !remember(key, entry)) break;
      }
      return found;
    };
    return cached() ?? this.#passes.runExclusive(() => cached() ?? pass());
  }

  /** Returns a function that remembers entries while there is room, and says whether any room is left. */
  #readAhead(): (key: string, entry: Entry) => boolean {
    let room = READ_AHEAD_BYTES;
    return (key, entry) => {
      if (room > 0) cachedEntries.set(this.#keyPrefix + key, entry);
      room -= sizeOf(entry);
      return room > 0;
    };
  }
}

async function* entries(patch: ReadableStream<Uint8Array> | null): AsyncGenerator<Entry> {
  if (patch) yield* entriesOf(chunksOf(patch));
}

async function* chunksOf(patch: ReadableStream<Uint8Array>): AsyncGenerator<Uint8Array> {
  try {
    yield* patch;
  } catch (error) {
    throw new PaddockError("interrupted", `The diff was cut off while it was read: ${messageOf(error)}`);
  }
}

function sizeOf({ patch }: Entry): number {
  return patch.length + ENTRY_OVERHEAD_BYTES;
}

import { setImmediate as nextTurn } from "node:timers/promises";
import { type ChunkId, chunksIn, joinPack, listIn, sizeOf } from "../../src/protocol/save-format.ts";
import { type Bucket, readPack, writePack } from "./bucket.ts";
import { firstChunk, idOf } from "./chunks.ts";
import { packsToRewrite } from "./compaction.ts";
import { Spool } from "./spool.ts";

const UPLOADS_AT_ONCE = 3;

/** The list of chunks in each pack, by the pack's name. */
export type PackIndex = Map<string, string>;

interface Options {
  readonly bucket: Bucket;
  readonly saveId: string;
  /** How much goes into one pack, before it is compressed. */
  readonly packBytes: number;
  /** The packs that are in the bucket already. */
  readonly index: PackIndex;
  readonly stateFolder: string;
  /** True while processes are held still. */
  isUrgent(): boolean;
}

/** A set of packs, which stores each chunk once. */
export class Packs {
  readonly index: PackIndex;
  readonly #options: Options;
  readonly #uploads: Promise<void>[] = [];
  readonly #spool: Spool;
  #stored: Set<ChunkId> | undefined;
  #waiting = new Map<ChunkId, Buffer>();
  #waitingBytes = 0;
  #addedBytes = 0;

  constructor(options: Options) {
    this.#options = options;
    this.#spool = new Spool(options.stateFolder);
    this.index = new Map(options.index);
  }

  async add(chunk: Buffer): Promise<ChunkId> {
    const id = idOf(chunk);
    this.#stored ??= new Set([...this.index.values()].flatMap(chunksIn));
    if (this.#stored.has(id)) return id;
    this.#stored.add(id);
    await this.#pack(id, chunk);
    return id;
  }

  /** Cuts `bytes` into chunks, and adds them. */
  async addAll(bytes: Buffer): Promise<ChunkId[]> {
    const ids = [];
    for (let rest = bytes; rest.length > 0; ) {
      const chunk = firstChunk(rest);
      ids.push(await this.add(chunk));
      rest = rest.subarray(chunk.length);
    }
    return ids;
  }

  /**
   * Sends what is waiting, and lets go of the packs that hold none of `needed`. It also rewrites those that hold little.
   * Their chunks come from the bucket and not from the disk, so nothing in the sandbox has to stand still for it.
   */
  async finish(needed: ReadonlySet<ChunkId>): Promise<void> {
    for (const id of this.#waiting.keys()) if (!needed.has(id)) this.#waiting.delete(id);
    await this.#flush();
    const usage = Array.from(this.index, ([name, list]) => {
      const chunks = chunksIn(list);
      return { name, bytes: sizeOf(chunks), neededBytes: sizeOf(chunks.filter((id) => needed.has(id))) };
    });
    const { bucket, packBytes } = this.#options;
    for (const { name, neededBytes } of packsToRewrite(usage, { packBytes, addedBytes: this.#addedBytes })) {
      this.index.delete(name);
      if (neededBytes === 0) continue;
      for (const [id, chunk] of await readPack(bucket, name)) if (needed.has(id)) await this.#pack(id, chunk);
    }
    await this.#flush();
  }

  async #pack(id: ChunkId, chunk: Buffer): Promise<void> {
    this.#waiting.set(id, Buffer.from(chunk));
    this.#waitingBytes += chunk.length;
    this.#addedBytes += chunk.length;
    if (this.#waitingBytes >= this.#options.packBytes) await this.#closePack();
    // Files are read synchronously, and the uploads move only between turns of the event loop.
    else if (this.#uploads.length > 0) await nextTurn();
  }

  async #closePack(): Promise<void> {
    const pack = joinPack(this.#waiting);
    this.#waiting = new Map();
    this.#waitingBytes = 0;
    if (!(this.#options.isUrgent() && this.#spool.add(pack))) await this.#send(pack);
  }

  /** It waits only if too many uploads are under way. */
  async #send(pack: Buffer): Promise<void> {
    const { bucket, saveId } = this.#options;
    const list = listIn(pack);
    const upload = writePack(bucket, saveId, pack).then((name) => void this.index.set(name, list));
    // Its failure is thrown when its turn comes to be awaited.
    void Promise.allSettled([upload]);
    if (this.#uploads.push(upload) > UPLOADS_AT_ONCE) await this.#uploads.shift();
  }

  async #flush(): Promise<void> {
    for (const pack of this.#spool.drain()) await this.#send(pack);
    if (this.#waiting.size > 0) await this.#closePack();
    await Promise.all(this.#uploads.splice(0));
  }
}

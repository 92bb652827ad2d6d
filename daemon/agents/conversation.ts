import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import type { AdapterContext } from "agents/harness/container/daemon";
import { Mutex } from "async-mutex";
import * as z from "zod";
import { limits } from "../../src/protocol/limits/index.ts";
import { MIB } from "../../src/protocol/limits/units.ts";
import type { Images } from "../../src/protocol/sessions/turn.ts";
import type { Adapter, ConversationFile } from "./adapter.ts";
import type { Home } from "./home.ts";

const READ_BYTES = 32 * MIB;
/** Keeps each entry well inside a WebSocket message. */
const PIECE_BYTES = 512 * 1024;
/** What was copied last is read again, to see that the file is still the one that was being copied. */
const OVERLAP_BYTES = 256;
/** A CLI may write a prompt's images down twice, and they do not compress. */
const IMAGE_COPIES = 2;
/** Images may not take the last of the room, so that a session which is refused them can go on. */
const TEXT_RESERVE_BYTES = 2 * MIB;

const piece = z.object({ format: z.literal(1), id: z.string(), file: z.string(), gzip: z.base64() });
type Piece = z.infer<typeof piece>;
const grant = z.object({ format: z.literal(1), grant: z.string() });
const entries = z.array(z.union([piece, grant]));

interface Source extends ConversationFile {
  readonly home: Home;
  readonly adapter: Pick<Adapter, "resumesFrom">;
}

/**
 * What a session resumes from: a copy of its CLI's conversation file, and what has been allowed for
 * good. The sandbox's object keeps it, so it outlives any container and needs no save. Each process
 * starts from this copy, which is how a conversation passes between users, sessions and sandboxes.
 */
export class Conversation {
  readonly #persist: AdapterContext["persist"];
  readonly #pieces: Piece[] = [];
  readonly #grants = new Set<string>();
  readonly #copying = new Mutex();
  #source: Source | undefined;
  #offset = 0;
  #overlap = Buffer.alloc(0);
  #inSync = true;

  constructor({ restore, persist }: Pick<AdapterContext, "restore" | "persist">) {
    this.#persist = persist;
    for (const entry of entries.parse(restore)) {
      if ("grant" in entry) this.#grants.add(entry.grant);
      else this.#pieces.push(entry);
    }
  }

  /** False once the CLI's file has been removed, cut or replaced, and until it is restored for a new process. */
  get isInSync(): boolean {
    return this.#inSync;
  }

  /** Whether the CLI's file has had anything in it. */
  get hasBegun(): boolean {
    return this.#offset > 0;
  }

  isFull(): boolean {
    return this.#bytes() > limits.conversationBytes;
  }

  hasRoomFor(images: Images): boolean {
    const needed = IMAGE_COPIES * images.reduce((bytes, { data }) => bytes + data.length, 0);
    return needed === 0 || this.#bytes() + needed + TEXT_RESERVE_BYTES <= limits.conversationBytes;
  }

  allows(grant: string): boolean {
    return this.#grants.has(grant);
  }

  allow(grant: string): void {
    this.#grants.add(grant);
    this.#persist([{ format: 1, grant }]);
  }

  /** Writes the conversation into a new home, if there has been one. */
  restoreInto(home: Home): Promise<ConversationFile | undefined> {
    return this.#copying.runExclusive(async () => {
      this.#source = undefined;
      this.#inSync = true;
      this.#offset = 0;
      this.#overlap = Buffer.alloc(0);
      const last = this.#pieces.at(-1);
      if (!last) return undefined;
      const content = await promisify(gunzip)(
        Buffer.concat(this.#pieces.map(({ gzip }) => Buffer.from(gzip, "base64"))),
      );
      await home.write(last.file, content);
      this.#advancePast(content);
      return { id: last.id, file: last.file };
    });
  }

  follow(source: Source): void {
    this.#source = source;
  }

  /** Copies the whole lines that the file has gained. */
  copy(): Promise<void> {
    return this.#copying.runExclusive(async () => {
      while (this.#source && !this.isFull()) {
        const { home, file } = this.#source;
        const { length } = this.#overlap;
        const read = await home.read(file, this.#offset - length, length + READ_BYTES);
        this.#inSync &&= read.subarray(0, length).equals(this.#overlap);
        if (!this.#inSync) return;
        const gained = read.subarray(length);
        const whole = gained.subarray(0, gained.lastIndexOf("\n") + 1);
        await this.#keep(this.#source, whole);
        this.#advancePast(whole);
        if (gained.length < READ_BYTES) return;
        if (whole.length === 0) throw new Error(`One of its entries is over ${READ_BYTES} bytes.`);
      }
    });
  }

  #advancePast(copied: Buffer): void {
    this.#offset += copied.length;
    if (copied.length > 0) this.#overlap = Buffer.from(copied.subarray(-OVERLAP_BYTES));
  }

  #bytes(): number {
    return this.#pieces.reduce((bytes, { gzip }) => bytes + gzip.length, 0);
  }

  async #keep({ id, file, adapter }: Source, lines: Buffer): Promise<void> {
    const needed = String(lines)
      .split(/(?<=\n)/)
      .filter(adapter.resumesFrom);
    const content = Buffer.from(needed.join(""));
    const pieces: Piece[] = [];
    for (let start = 0; start < content.length; start += PIECE_BYTES) {
      const packed = await promisify(gzip)(content.subarray(start, start + PIECE_BYTES));
      pieces.push({ format: 1, id, file, gzip: packed.toString("base64") });
    }
    this.#pieces.push(...pieces);
    this.#persist(pieces);
  }
}

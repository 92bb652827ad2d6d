import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import type {
  ConversationEntry,
  ConversationPiece,
  ConversationUpdate,
} from "../../src/protocol/daemon/conversation.ts";
import { limits } from "../../src/protocol/limits/index.ts";
import type { Images } from "../../src/protocol/sessions/turn.ts";
import type { ConversationFile } from "./adapter.ts";
import type { Grants } from "./grants.ts";

/** Keeps each entry well inside a WebSocket message. */
const PIECE_BYTES = 512 * 1024;
/** A CLI may write a prompt's images down twice, and they do not compress. */
const IMAGE_COPIES = 2;
/** Room for the text of the turn that is about to run. */
const TURN_RESERVE_BYTES = 2 * 1024 * 1024;

/**
 * What a session resumes from: a compressed copy of its CLI's conversation file, and what has been allowed for the
 * rest of the session. Each change is sent to the sandbox's object, so it outlives any container and needs no save.
 */
export class ConversationCopy implements Grants {
  readonly #send: (update: ConversationUpdate) => void;
  readonly #grants = new Set<string>();
  #pieces: ConversationPiece[] = [];

  constructor(stored: readonly ConversationEntry[], send: (update: ConversationUpdate) => void) {
    this.#send = send;
    for (const entry of stored) {
      if ("grant" in entry) this.#grants.add(entry.grant);
      else this.#pieces.push(entry);
    }
  }

  /** Undefined until the CLI has written something. */
  get file(): ConversationFile | undefined {
    const last = this.#pieces.at(-1);
    return last && { id: last.id, file: last.file };
  }

  /** Whether a turn with these images can be expected to leave it within its limit. */
  hasRoomFor(images: Images): boolean {
    const needed = IMAGE_COPIES * images.reduce((bytes, { data }) => bytes + data.length, 0);
    return bytesOf(this.#pieces) + needed + TURN_RESERVE_BYTES <= limits.conversationBytes;
  }

  allows(grant: string): boolean {
    return this.#grants.has(grant);
  }

  allow(grant: string): void {
    if (this.allows(grant)) return;
    this.#grants.add(grant);
    this.#report([{ format: 1, grant }], { replaces: false });
  }

  async read(): Promise<Buffer> {
    if (this.#pieces.length === 0) return Buffer.alloc(0);
    return promisify(gunzip)(Buffer.concat(this.#pieces.map(({ gzip }) => Buffer.from(gzip, "base64"))));
  }

  async append(file: ConversationFile, content: Buffer): Promise<void> {
    const pieces = await compress(file, content);
    this.#pieces = withinLimit([...this.#pieces, ...pieces]);
    this.#report(pieces, { replaces: false });
  }

  async replace(file: ConversationFile, content: Buffer): Promise<void> {
    this.#pieces = withinLimit(await compress(file, content));
    const grants = [...this.#grants].map((grant) => ({ format: 1 as const, grant }));
    this.#report([...grants, ...this.#pieces], { replaces: true });
  }

  #report(entries: ConversationEntry[], { replaces }: { replaces: boolean }): void {
    for (const [index, entry] of entries.entries())
      this.#send({ type: "conversation", entry, index, count: entries.length, replaces });
  }
}

async function compress({ id, file }: ConversationFile, content: Buffer): Promise<ConversationPiece[]> {
  const pieces: ConversationPiece[] = [];
  for (let start = 0; start < content.length; start += PIECE_BYTES) {
    const packed = await promisify(gzip)(content.subarray(start, start + PIECE_BYTES));
    pieces.push({ format: 1, id, file, gzip: packed.toString("base64") });
  }
  return pieces;
}

function bytesOf(pieces: readonly ConversationPiece[]): number {
  return pieces.reduce((bytes, { gzip }) => bytes + gzip.length, 0);
}

function withinLimit(pieces: ConversationPiece[]): ConversationPiece[] {
  if (bytesOf(pieces) <= limits.storedConversationBytes) return pieces;
  throw new Error(`It grew past ${limits.storedConversationBytes} bytes before the agent compacted it.`);
}

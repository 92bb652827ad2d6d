import { Mutex } from "async-mutex";
import { messageOf } from "../../src/protocol/errors.ts";
import { MIB } from "../../src/protocol/limits/units.ts";
import type { ConversationFile, ConversationFormat } from "./adapter.ts";
import type { ConversationCopy } from "./conversation-copy.ts";
import type { Home } from "./home.ts";

const READ_BYTES = 32 * MIB;
/** What was copied last is read again, to see that the file is still the one that was being copied. */
const OVERLAP_BYTES = 256;

interface Source extends ConversationFile {
  readonly home: Home;
  readonly format: ConversationFormat;
  flush(): Promise<void>;
}

/**
 * Moves a conversation between its copy and a CLI's file. Each new process starts from the copy, which is how a
 * conversation passes between users, sessions and sandboxes. What the CLI then adds to its file is copied back.
 */
export class ConversationSync {
  readonly copy: ConversationCopy;
  readonly #lock = new Mutex();
  #source: Source | undefined;
  #offset = 0;
  #overlap = Buffer.alloc(0);
  #fault: string | undefined;

  constructor(copy: ConversationCopy) {
    this.copy = copy;
  }

  /** Why the last `sync` failed, if it did. The copy is then behind the file, or the file is no longer the same. */
  get fault(): string | undefined {
    return this.#fault;
  }

  get isBusy(): boolean {
    return this.#lock.isLocked();
  }

  /** Whether the CLI's file has had anything in it. */
  get hasBegun(): boolean {
    return this.#offset > 0;
  }

  /** Writes the conversation into a new home, if there has been one. */
  restoreInto(home: Home, format: ConversationFormat): Promise<ConversationFile | undefined> {
    return this.#lock.runExclusive(async () => {
      this.#source = undefined;
      this.#fault = undefined;
      this.#offset = 0;
      this.#overlap = Buffer.alloc(0);
      const { file } = this.copy;
      if (!file) return undefined;
      const stored = await this.copy.read();
      const content = joinLines(format.dropCompacted(splitLines(stored)));
      if (content.length < stored.length) await this.copy.replace(file, content);
      await home.write(file.file, content);
      this.#advancePast(content);
      return file;
    });
  }

  follow(source: Source): void {
    this.#source = source;
  }

  /** Copies what is left, before the CLI's home is removed. */
  async finish(): Promise<void> {
    await this.sync();
    this.#source = undefined;
  }

  /** Copies the whole lines that the file has gained. It reports a failure through `fault`. */
  sync(): Promise<void> {
    return this.#lock.runExclusive(async () => {
      if (!this.#source) return;
      try {
        await this.#copyFrom(this.#source);
        this.#fault = undefined;
      } catch (error) {
        this.#fault = messageOf(error);
      }
    });
  }

  async #copyFrom(source: Source): Promise<void> {
    await source.flush();
    for (;;) {
      const { length } = this.#overlap;
      const read = await source.home.read(source.file, this.#offset - length, length + READ_BYTES);
      if (!read.subarray(0, length).equals(this.#overlap)) throw new Error("Its file was removed or rewritten.");
      const gained = read.subarray(length);
      const whole = gained.subarray(0, gained.lastIndexOf("\n") + 1);
      await this.#store(source, splitLines(whole).filter(source.format.isNeeded));
      this.#advancePast(whole);
      if (gained.length < READ_BYTES) return;
      if (whole.length === 0) throw new Error(`One of its entries is over ${READ_BYTES} bytes.`);
    }
  }

  async #store(source: Source, lines: string[]): Promise<void> {
    if (!lines.some(source.format.isCompaction)) return this.copy.append(source, joinLines(lines));
    const all = [...splitLines(await this.copy.read()), ...lines];
    await this.copy.replace(source, joinLines(source.format.dropCompacted(all)));
  }

  #advancePast(copied: Buffer): void {
    this.#offset += copied.length;
    if (copied.length > 0) this.#overlap = Buffer.from(copied.subarray(-OVERLAP_BYTES));
  }
}

/** Each keeps its line end. The whole may be too long for one string. */
function splitLines(content: Buffer): string[] {
  const lines: string[] = [];
  for (let start = 0; start < content.length; ) {
    const end = content.indexOf("\n", start) + 1 || content.length;
    lines.push(content.toString("utf8", start, end));
    start = end;
  }
  return lines;
}

function joinLines(lines: readonly string[]): Buffer {
  return Buffer.concat(lines.map((line) => Buffer.from(line)));
}

import type { SandboxClient } from "../client/client.ts";
import { registerFolder } from "../client/register-folder.ts";
import type { Checkout } from "../protocol/api/repository.ts";
import { Changes } from "../protocol/changes.ts";
import { PaddockError } from "../protocol/errors.ts";
import { randomId } from "../protocol/ids.ts";
import { limits } from "../protocol/limits/index.ts";
import { MIB } from "../protocol/limits/units.ts";
import type { UploadedFolder } from "../protocol/tasks/upload.ts";
import type { Archive, Received } from "./records.ts";
import { StepFailure, type TaskServices } from "./services.ts";

/** R2 must know an object's length beforehand, so a stream is stored in pieces of about this size. */
const PIECE_BYTES = 4 * MIB;

/** The files that a caller sends to a task. They wait in R2, so sending them needs no room in the owner's quota. */
export class Upload {
  readonly #services: TaskServices;
  readonly #changes = new Changes();

  constructor(services: TaskServices) {
    this.#services = services;
  }

  async add(path: string, body: ReadableStream<Uint8Array>): Promise<void> {
    const { files } = this.#services;
    const pieces: Archive["pieces"] = [];
    this.#requireOpen();
    try {
      for await (const piece of piecesOf(body)) {
        const name = `upload.${randomId()}.piece` as const;
        pieces.push(name);
        await files.put(name, piece);
        this.#record((received) => ({ bytes: received.bytes + piece.size }));
      }
      this.#record(({ archives }) => ({ archives: [...archives, { path, pieces }] }));
    } catch (error) {
      await files.delete(pieces);
      throw error;
    }
  }

  /** A repeat changes nothing. */
  finish(folder: UploadedFolder): void {
    if (!this.#received().folder) this.#record(() => ({ folder }));
    this.#changes.announce();
  }

  /** Resolves once the caller has sent everything. */
  async complete(signal: AbortSignal): Promise<UploadedFolder> {
    signal.addEventListener("abort", () => this.#changes.announce(), { once: true });
    for (;;) {
      signal.throwIfAborted();
      const { folder, heardAt } = this.#received();
      if (folder) return folder;
      const leftMs = heardAt + limits.uploadPauseMs - Date.now();
      if (leftMs <= 0) throw new StepFailure("setup_failed", "The upload was never finished. Start another task.");
      await this.#changes.until(() => signal.aborted || this.#received().folder !== undefined, leftMs);
    }
  }

  async unpack(sandbox: SandboxClient, signal: AbortSignal): Promise<Checkout> {
    const folder = await this.complete(signal);
    for (const { path, pieces } of this.#received().archives) {
      await sandbox.makeFolder({ path }, { signal });
      await sandbox.uploadFolder({ path, body: this.#joined(pieces) }, { signal });
    }
    await sandbox.makeFolder({ path: this.#services.spec().sandbox.cwd }, { signal });
    return registerFolder(sandbox, folder, signal);
  }

  #joined(pieces: Archive["pieces"]): ReadableStream<Uint8Array> {
    const left = pieces.values();
    return new ReadableStream({
      pull: async (controller) => {
        const { value: name } = left.next();
        if (name) controller.enqueue(await (await this.#services.files.get(name)).bytes());
        else controller.close();
      },
    });
  }

  #received(): Received {
    const { records, spec } = this.#services;
    return records.note("upload", spec().id) ?? { archives: [], bytes: 0, heardAt: Date.parse(spec().createdAt) };
  }

  #record(change: (received: Received) => Partial<Received>): void {
    const { records, spec } = this.#services;
    const before = this.#requireOpen();
    const after = { ...before, ...change(before), heardAt: Date.now() };
    if (after.bytes > limits.uploadBytes || after.archives.length > limits.uploadArchives) {
      const limit = `${limits.uploadBytes} bytes, in ${limits.uploadArchives} archives`;
      throw new PaddockError("too_large", `The upload to one task may have ${limit}.`);
    }
    records.setNote("upload", spec().id, after);
  }

  #requireOpen(): Received {
    const { spec, state } = this.#services;
    if (!spec().source.upload) throw new PaddockError("conflict", "This task was created without `upload: true`.");
    if (!state().steps.some((step) => step.do === "prepare") || this.#received().folder) {
      throw new PaddockError("conflict", "This task takes no more files: it has started, or it has ended.");
    }
    return this.#received();
  }
}

async function* piecesOf(body: ReadableStream<Uint8Array>): AsyncGenerator<Blob> {
  let chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of body) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes < PIECE_BYTES) continue;
    yield new Blob(chunks);
    [chunks, bytes] = [[], 0];
  }
  if (bytes > 0) yield new Blob(chunks);
}

import { Readable } from "node:stream";
import { create } from "tar";
import type { SandboxClient } from "../../client/index.ts";
import { plural, size } from "../../protocol/quantities.ts";
import { screen } from "../output/screen.ts";
import type { Entry } from "./listing.ts";

/** Cloudflare takes a request of 100 MB on most plans. */
export const BATCH_BYTES = 64_000_000;
/** An entry's headers and padding, at most. */
const OVERHEAD_BYTES = 2048;

/** Takes a tar stream that is to be unpacked into a folder. */
export type Receiver = (archive: { path: string; body: ReadableStream<Uint8Array> }) => Promise<unknown>;

interface Upload {
  readonly folder: string;
  readonly entries: readonly Entry[];
  readonly to: string;
  /** What the user is told that it is, instead of a count of files. */
  readonly title?: string;
}

export function summaryOf(entries: readonly Entry[]): string {
  return `${plural(entries.length, "file")}, ${size(entries.reduce((sum, entry) => sum + entry.size, 0))}`;
}

export function intoSandbox(sandbox: SandboxClient, signal?: AbortSignal): Receiver {
  return async (archive) => {
    await sandbox.makeFolder({ path: archive.path }, { signal });
    await sandbox.uploadFolder(archive, { signal });
  };
}

export function upload(receive: Receiver, { folder, entries, to, title }: Upload): Promise<void> {
  return screen.during(`Uploading ${title ?? summaryOf(entries)}`, async (progress) => {
    let sent = 0;
    async function* counted(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
      for await (const chunk of chunks) {
        sent += chunk.length;
        progress(`(${size(sent)} sent)`);
        yield chunk;
      }
    }
    for (const batch of batchesOf(entries)) {
      // To `tar`, a path that starts with @ names another archive.
      const paths = batch.map(({ path }) => `./${path}`);
      const options = { cwd: folder, noDirRecurse: true, strict: true, filter: asFileOfItsOwn };
      const archive = Readable.from(counted(create(options, paths)));
      let unreadable: unknown;
      archive.on("error", (error) => {
        unreadable ??= "syscall" in error ? error : undefined;
      });
      await receive({ path: to, body: Readable.toWeb(archive) }).catch((error: unknown) => {
        throw unreadable ?? error;
      });
    }
  });
}

/** Hard links go as separate files, as with `cp -r`. `tar` can wait for ever while it pairs them up. */
function asFileOfItsOwn(_path: string, stats: object): true {
  Object.assign(stats, { nlink: 1 });
  return true;
}

function* batchesOf(entries: readonly Entry[]): Generator<Entry[]> {
  let [batch, bytes]: [Entry[], number] = [[], 0];
  for (const entry of entries) {
    if (batch.length > 0 && bytes + entry.size > BATCH_BYTES) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(entry);
    bytes += entry.size + OVERHEAD_BYTES;
  }
  if (batch.length > 0) yield batch;
}

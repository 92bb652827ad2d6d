import { Buffer } from "node:buffer";
import { limits } from "../../protocol/limits/index.ts";
import { SECOND_MS } from "../../protocol/limits/units.ts";
import { rawPath } from "../../protocol/raw-path.ts";
import { END_OF_ARCHIVE_BYTES, padding, tarHeader } from "../../registry/save-archives/tar-header.ts";

export interface Entry {
  readonly path: string;
  readonly body: AsyncIterable<Uint8Array | string> | Iterable<string>;
  /** In bytes, where it is known beforehand. */
  readonly size?: number | undefined;
}

/** A tar archive, which reads each entry only when its own reader is ready. */
export async function* tar(entries: AsyncIterable<Entry>): AsyncGenerator<Uint8Array> {
  for await (const entry of entries) yield* entry.size === undefined ? inParts(entry) : file(entry, entry.size);
  yield Buffer.alloc(END_OF_ARCHIVE_BYTES);
}

/** A header gives its file's size first, so a file of unknown size is gathered. A large one goes on in `<path>.001`. */
async function* inParts({ path, body }: Entry): AsyncGenerator<Uint8Array> {
  let [chunks, size, parts]: [Uint8Array[], number, number] = [[], 0, 0];
  async function* flush(): AsyncGenerator<Uint8Array> {
    const name = parts === 0 ? path : `${path}.${String(parts).padStart(3, "0")}`;
    yield* file({ path: name, body: new Blob(chunks).stream() }, size);
    [chunks, size, parts] = [[], 0, parts + 1];
  }
  for await (const chunk of body) {
    if (size >= limits.exportPartBytes) yield* flush();
    const bytes = bytesOf(chunk);
    chunks.push(bytes);
    size += bytes.length;
  }
  yield* flush();
}

async function* file({ path, body }: Entry, size: number): AsyncGenerator<Uint8Array> {
  const mtime = Math.floor(Date.now() / SECOND_MS);
  yield tarHeader({ type: "0", mode: 0o600, fields: { path: rawPath(path), size, mtime } });
  let written = 0;
  for await (const chunk of body) {
    const bytes = bytesOf(chunk);
    written += bytes.length;
    yield bytes;
  }
  if (written !== size) throw new Error(`${path} has ${written} bytes, and was to have ${size}`);
  if (padding(size).length > 0) yield padding(size);
}

function bytesOf(chunk: Uint8Array | string): Uint8Array {
  return typeof chunk === "string" ? Buffer.from(chunk) : chunk;
}

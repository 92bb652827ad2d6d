import { KIB } from "../protocol/limits/units.ts";

/** Reads grow from this size, because the runtime's own chunks are small, and a small read costs as much as a large one. */
const FIRST_READ_BYTES = 16 * KIB;
const LARGEST_READ_BYTES = 1024 * KIB;

export function statedLength({ body, headers }: Request | Response): number | undefined {
  if (!body) return 0;
  const length = headers.get("content-length");
  // Where a message has both, the chunks decide how long it is.
  return length === null || headers.has("transfer-encoding") ? undefined : Number(length);
}

/** Changes a body on its way. */
export interface Filter {
  /** The length of all that it gives, if that is known. */
  readonly length: number | undefined;
  pass(chunk: Uint8Array): Uint8Array;
  /** What it has held back. */
  end(): Uint8Array;
}

/**
 * Passes a body on as it arrives and counts its bytes. `ended` resolves, with how many passed, when
 * either side ends it. A failure of one side is passed to the other.
 */
export function counted(source: ReadableStream, filter?: Filter): { body: ReadableStream; ended: Promise<number> } {
  const { readable, writable } = bytePipe(filter?.length);
  const reader = source.getReader({ mode: "byob" });
  const writer = writable.getWriter();

  async function pump(): Promise<number> {
    let bytes = 0;
    try {
      for (let buffer = new ArrayBuffer(FIRST_READ_BYTES); ; ) {
        const { value, done } = await reader.read(new Uint8Array(buffer));
        if (done) break;
        await writer.write(filter?.pass(value) ?? value);
        bytes += value.length;
        const grow = value.length === value.buffer.byteLength && value.length < LARGEST_READ_BYTES;
        buffer = grow ? new ArrayBuffer(value.length * 4) : value.buffer;
      }
      if (filter) await writer.write(filter.end());
      await writer.close();
    } catch (error) {
      await Promise.allSettled([reader.cancel(error), writer.abort(error)]);
    }
    return bytes;
  }
  return { body: readable, ended: pump() };
}

/** `counted` needs one of the runtime's byte streams, which a stream made in JavaScript is not. */
export function asByteStream(source: ReadableStream, length?: number): ReadableStream {
  // The runtime cannot pipe one of its own pipes straight into another.
  return source.pipeThrough(new TransformStream()).pipeThrough(bytePipe(length));
}

/** With a length, its reader can tell a whole body from a broken one. */
export function bytePipe(length: number | undefined): IdentityTransformStream {
  return length === undefined ? new IdentityTransformStream() : new FixedLengthStream(length);
}

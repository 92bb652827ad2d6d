import type { ClientRequest, IncomingMessage } from "node:http";
import { type Readable, Transform } from "node:stream";
import { END_MARK_HEADER } from "../src/protocol/daemon/end-mark.ts";
import { PaddockError } from "../src/protocol/errors.ts";
import { KIB } from "../src/protocol/limits/units.ts";

/** Sends a request's body on as `call`'s, and breaks `call` off if that body was. */
export function passBody(incoming: IncomingMessage, call: ClientRequest): void {
  bodyOf(incoming)
    .on("error", (error) => call.destroy(error))
    .pipe(call);
  // What was not wanted is let go by, so that the sender gets to read the reply.
  call.once("close", () => incoming.unpipe().resume());
}

/** A request's body, which fails if it was broken off. */
export function bodyOf(incoming: IncomingMessage): Readable {
  const mark = incoming.headers[END_MARK_HEADER];
  return typeof mark === "string" ? incoming.pipe(withoutMark(Buffer.from(mark))) : incoming;
}

function withoutMark(mark: Buffer): Transform {
  // The mark may come in pieces, so the latest chunk is held until one as long as the mark follows it.
  let held: Buffer = Buffer.alloc(0);
  return new Transform({
    // The platform sends pieces of 4 KB, and each costs as much to pass on as a large one. So those that come together are joined.
    writableHighWaterMark: 512 * KIB,
    writev(pieces, done) {
      this._write(Buffer.concat(pieces.map(({ chunk }) => chunk)), "binary", done);
    },
    transform(chunk: Buffer, _encoding, done) {
      const joined = chunk.length < mark.length ? Buffer.concat([held, chunk]) : undefined;
      const passed = joined?.subarray(0, -mark.length) ?? held;
      held = joined?.subarray(-mark.length) ?? chunk;
      setImmediate(done, null, passed);
    },
    flush(done) {
      if (held.subarray(-mark.length).equals(mark)) done(null, held.subarray(0, -mark.length));
      else done(new PaddockError("interrupted", "The upload broke off before its end, and was thrown away."));
    },
  });
}

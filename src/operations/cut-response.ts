import { eventFrame } from "../protocol/server-sent-events.ts";
import { explain } from "./explain.ts";

const NEWLINE = 0x0a;

type Body = ReadableStream<Uint8Array>;

/** The same response, with a body that stops when `signal` is aborted. `onEnd` is called however the body ends. */
export function cutOnAbort(response: Response, signal: AbortSignal, onEnd: () => void): Response {
  const { headers } = response;
  const isEvents = headers.get("content-type")?.startsWith("text/event-stream");
  const length = headers.get("content-length");
  // The platform's own streams keep a download's bytes out of JavaScript.
  const { readable, writable } =
    length === null ? new IdentityTransformStream() : new FixedLengthStream(Number(length));
  const copying = (isEvents ? copyEvents : copyBytes)(response.body as Body, writable, signal);
  // A failure has reached the reader already, as a broken body.
  copying.then(onEnd, onEnd);
  return new Response(readable, response);
}

function copyBytes(from: Body, to: WritableStream, signal: AbortSignal): Promise<void> {
  return from.pipeTo(to, { signal });
}

/** The abort's reason is sent as the last event, unless the stream is cut in the middle of another. */
async function copyEvents(from: Body, to: WritableStream, signal: AbortSignal): Promise<void> {
  const [reader, writer] = [from.getReader(), to.getWriter()];
  const cut = (): Promise<unknown> => Promise.allSettled([reader.cancel()]);
  signal.addEventListener("abort", () => void cut());
  try {
    let betweenEvents = true;
    // A read that is under way either ends or fails when its reader is cancelled.
    const read = (): Promise<Uint8Array | undefined> =>
      reader.read().then(
        ({ value }) => value,
        (error: unknown) => (signal.aborted ? undefined : Promise.reject(error)),
      );
    for (let chunk = await read(); chunk; chunk = await read()) {
      betweenEvents = chunk.at(-1) === NEWLINE && chunk.at(-2) === NEWLINE;
      await writer.write(chunk);
    }
    if (signal.aborted) {
      if (!betweenEvents) throw signal.reason;
      const error = explain(signal.reason, "ending a stream").toBody();
      await writer.write(new TextEncoder().encode(eventFrame(JSON.stringify(error))));
    }
    await writer.close();
  } catch (error) {
    await Promise.allSettled([cut(), writer.abort(error)]);
  }
}

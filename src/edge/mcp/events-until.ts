import { EventSourceParserStream } from "eventsource-parser/stream";
import { inBackground } from "../../objects/log.ts";
import { type ErrorBody, PaddockError } from "../../protocol/errors.ts";

/** Even a call that will not wait gets this long to read the events that are there already. */
const LEAST_WAIT_MS = 500;

/** A stream's events until `deadline`, and always at least the first. A stream that ends sooner is an `interrupted` error. */
export async function* eventsUntil<Event extends { type: string }>(
  { body, status }: Response,
  deadline: number,
  interruptedMessage: string,
): AsyncGenerator<Event> {
  const reader = (body as ReadableStream)
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream())
    .getReader();
  let isCancelled = false;
  // Not awaited: the sender notices only when it next has something to send.
  const cancel = (): void => {
    isCancelled = true;
    inBackground("leaving a stream of events", reader.cancel());
  };
  let timer: ReturnType<typeof setTimeout> | undefined;
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      timer ??= setTimeout(cancel, Math.max(deadline - Date.now(), LEAST_WAIT_MS));
      const event: Event | ErrorBody = JSON.parse(next.value.data);
      if (!("type" in event)) throw PaddockError.fromBody(event, status);
      yield event;
    }
    if (!isCancelled) throw new PaddockError("interrupted", interruptedMessage);
  } finally {
    if (timer !== undefined) clearTimeout(timer);
    if (!isCancelled) cancel();
  }
}

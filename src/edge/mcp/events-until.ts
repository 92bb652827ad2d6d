import { EventSourceParserStream } from "eventsource-parser/stream";
import { inBackground } from "../../objects/log.ts";
import { type ErrorBody, PaddockError } from "../../protocol/errors.ts";

/** Even a call that will not wait gets this long to read the events that are there already. */
const LEAST_WAIT_MS = 500;

/** A reply's events until `deadline`, and at least its first. If they end before then, it throws `brokeOff`. */
export async function* eventsUntil<Event extends { type: string }>(
  { body, status }: Response,
  deadline: number,
  brokeOff: string,
): AsyncGenerator<Event> {
  const reader = (body as ReadableStream)
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream())
    .getReader();
  let left = false;
  // Not awaited: the sender notices only when it next has something to send.
  const leave = (): void => {
    left = true;
    inBackground("leaving a stream of events", reader.cancel());
  };
  let timer: ReturnType<typeof setTimeout> | undefined;
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      timer ??= setTimeout(leave, Math.max(deadline - Date.now(), LEAST_WAIT_MS));
      const event: Event | ErrorBody = JSON.parse(next.value.data);
      if (!("type" in event)) throw PaddockError.fromBody(event, status);
      yield event;
    }
    if (!left) throw new PaddockError("interrupted", brokeOff);
  } finally {
    if (timer !== undefined) clearTimeout(timer);
    if (!left) leave();
  }
}

import { createParser } from "eventsource-parser";
import { errorBody, PaddockError } from "../protocol/errors.ts";
import { backOff, type Call, type Transport } from "./transport.ts";

/** One part of a server-sent stream: an event, or the `id` from which the stream can be resumed. */
interface Frame {
  readonly id?: string;
  readonly event?: { readonly type: string };
}

/** A stream that lasted this long had recovered, even if nothing happened in it. */
const RECOVERED_AFTER_MS = 5000;

async function* framesOf(response: Response): AsyncGenerator<Frame> {
  // Safari cannot iterate over a stream.
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  if (!reader) return;
  // In one queue, so that no cursor overtakes an event that has not been passed on.
  const parsed: ({ id: string } | { data: string })[] = [];
  const parser = createParser({ onId: (id) => parsed.push({ id }), onEvent: ({ data }) => parsed.push({ data }) });
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      parser.feed(next.value);
      for (const part of parsed.splice(0)) yield "data" in part ? { event: eventIn(part.data, response) } : part;
    }
  } finally {
    await reader.cancel();
  }
}

function eventIn(data: string, { status }: Response): NonNullable<Frame["event"]> {
  const event = JSON.parse(data);
  // Every event has a `type`. What has none is an error that came in mid-stream.
  const failure = "type" in event ? undefined : errorBody.safeParse(event).data;
  if (failure) throw PaddockError.fromBody(failure, status);
  return event;
}

/** The events of a server-sent reply, such as RPC returns. An error that the server sends in mid-stream is thrown. */
export async function* eventsOf<Event>(response: Response): AsyncGenerator<Event> {
  for await (const { event } of framesOf(response)) if (event) yield event as Event;
}

/** Opens a route's stream. One that breaks is resumed if the route has cursors, and else throws `interrupted`. */
export async function streamOf(transport: Transport, call: Call): Promise<AsyncGenerator<unknown>> {
  return resumedAfterBreaks(transport, call, await transport.open(call));
}

async function* resumedAfterBreaks(transport: Transport, call: Call, first: Response): AsyncGenerator<unknown> {
  const { route, input, signal } = call;
  const isProcessOutput = route.streamsOutput === true;
  const canResume = route.headers.lastEventId !== undefined;
  let { lastEventId } = input;

  for (let response = first, failures = 0; ; failures++) {
    const openedAt = Date.now();
    let cause: unknown;
    try {
      for await (const { id, event } of framesOf(response)) {
        lastEventId = id ?? lastEventId;
        // A resumed stream repeats its `started` event.
        if (!event || (event.type === "started" && response !== first)) continue;
        failures = 0;
        yield event;
        if (isProcessOutput && event.type === "ended") return;
      }
      // A proxy can make a break look like a clean end. A process's output must end with `ended`, and a followed log
      // never ends. For any other stream there is no way to tell, so its end is believed.
      if (!isProcessOutput && (!canResume || input.follow === false)) return;
    } catch (error) {
      signal?.throwIfAborted();
      if (error instanceof PaddockError && error.code !== "interrupted") throw error;
      cause = error;
    }

    if (Date.now() - openedAt > RECOVERED_AFTER_MS) failures = 0;
    if (!canResume || failures >= transport.retries) throw interruption(isProcessOutput, cause);
    await backOff(failures, signal);
    try {
      response = await transport.open({ ...call, input: { ...input, lastEventId } });
    } catch (error) {
      // A sandbox's events end with the sandbox.
      if (!isProcessOutput && error instanceof PaddockError && error.code === "not_found") return;
      throw error;
    }
  }
}

function interruption(isProcessOutput: boolean, cause: unknown): PaddockError {
  if (cause instanceof PaddockError) return cause;
  const way = isProcessOutput ? "The process may still run: follow its logs from the last cursor." : "Open it again.";
  return new PaddockError("interrupted", `The stream broke before its end. ${way}`, { cause });
}

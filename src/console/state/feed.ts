import { type ReadonlySignal, useSignal } from "@preact/signals";
import { useRef } from "preact/hooks";
import type { SandboxEvent } from "../../protocol/api/events.ts";
import { PaddockError } from "../../protocol/errors.ts";
import type { TaskEvent } from "../../protocol/tasks/events.ts";
import { isExpired } from "./connection.ts";
import { refresh } from "./query.ts";
import { useStream } from "./stream.ts";

/** Enough to hold the start of a message that is being written. */
const REPLAYED_EVENTS = 1000;

type Event = SandboxEvent | TaskEvent;
type Open = (
  from: { tail: number } | { after: number },
  call: { signal: AbortSignal },
) => Promise<AsyncIterable<Event>>;

/** What a running turn has to show that is not in its transcript yet. */
interface TurnProgress {
  readonly draft?: { readonly id: string; readonly text: string } | undefined;
  readonly retrying?: string;
}
/** By turn. */
export type Progress = ReadonlySignal<Record<string, TurnProgress>>;

/**
 * Follows the events of a sandbox or a task. An event whose type fits a topic refreshes the reads whose keys
 * begin with `[id, topic]`. Only text in mid-stream is taken from the events themselves.
 */
export function useFeed(id: string, open: Open, topics: Record<string, RegExp>): Progress {
  const progress = useSignal<Progress["value"]>({});
  const cursor = useRef<number | undefined>(undefined);

  function take(event: Event): void {
    cursor.current = event.cursor;
    if ("turn" in event) progress.value = advance(progress.peek(), event);
    for (const [topic, types] of Object.entries(topics)) if (types.test(event.type)) refresh(id, topic);
  }

  useStream(async (signal, connected) => {
    try {
      const from = cursor.current === undefined ? { tail: REPLAYED_EVENTS } : { after: cursor.current };
      const events = await open(from, { signal });
      connected();
      for await (const event of events) take(event);
    } catch (error) {
      if (!isExpired(error)) throw error;
      cursor.current = undefined;
    } finally {
      // These reads find out whether the server is away or the thing is deleted, and go on until it answers.
      if (!signal.aborted) refresh(id);
    }
    throw new PaddockError("interrupted", "The events ended.");
  });
  return progress;
}

function advance(all: Progress["value"], event: Event & { turn: string }): Progress["value"] {
  const { [event.turn]: { draft } = {}, ...others } = all;
  let next: TurnProgress = { draft };
  if (event.type === "turn.retrying") next = { retrying: event.reason };
  if (event.type === "message.delta") {
    next = { draft: { id: event.id, text: (draft?.id === event.id ? draft.text : "") + event.text } };
  }
  return event.type === "turn.ended" ? others : { ...others, [event.turn]: next };
}

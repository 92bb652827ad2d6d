import { Buffer } from "node:buffer";
import { EventSourceParserStream } from "eventsource-parser/stream";
import { inBackground } from "../../objects/log.ts";
import type { OutputEvent } from "../../protocol/api/commands.ts";
import { HeadAndTail, present } from "../../protocol/daemon/kept-output.ts";
import { type ErrorBody, PaddockError } from "../../protocol/errors.ts";
import { limits } from "../../protocol/limits/index.ts";

/** Even a call that will not wait gets this long to read the output that is there already. */
const LEAST_WAIT_MS = 500;

interface Range {
  /** Output up to this cursor is left out. */
  readonly after: number;
  /** When to stop waiting for the command's end, in epoch milliseconds. */
  readonly deadline: number;
}

/** Reads a process's events, whose output is base64, into a tool's result: its ending, or else a handle to poll. */
export async function commandResult(events: Response, { after, deadline }: Range): Promise<object> {
  const streams = {
    stdout: new HeadAndTail(limits.toolResultBytes / 2),
    stderr: new HeadAndTail(limits.toolResultBytes / 2),
  };
  let [process, cursor, lostBytes] = ["", 0, 0];

  for await (const event of eventsUntil(events, deadline)) {
    if (event.type === "started") process = event.process.id;
    else if (event.type === "truncated") {
      cursor += event.omittedBytes;
      lostBytes += Math.min(event.omittedBytes, Math.max(cursor - after, 0));
    } else if (event.type === "output") {
      streams[event.stream].push(Buffer.from(event.data, "base64").subarray(Math.max(after - cursor, 0)));
      cursor = event.cursor;
      if (cursor - after - lostBytes > limits.toolOutputReadBytes) break;
    } else {
      const { type: _, ...ending } = event;
      return { ...ending, ...outputOf(streams, lostBytes) };
    }
  }
  return {
    outcome: "running",
    exitCode: null,
    process,
    cursor: Math.max(cursor, after),
    ...outputOf(streams, lostBytes),
  };
}

/** `lostBytes` had left the process's log before they could be read. */
function outputOf(streams: Record<"stdout" | "stderr", HeadAndTail>, lostBytes: number): object {
  const stdout = present(streams.stdout.finish(), "utf8");
  const stderr = present(streams.stderr.finish(), "utf8");
  const isCut = stdout.omittedBytes + stderr.omittedBytes > 0;
  return {
    stdout: stdout.data,
    stderr: stderr.data,
    truncated: isCut || lostBytes > 0,
    ...(isCut && { omittedBytes: { stdout: stdout.omittedBytes, stderr: stderr.omittedBytes } }),
  };
}

async function* eventsUntil({ body, status }: Response, deadline: number): AsyncGenerator<OutputEvent> {
  const reader = (body as ReadableStream)
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream())
    .getReader();
  let left = false;
  // Not awaited: the sandbox notices only when it next has something to send.
  const leave = (): void => {
    left = true;
    inBackground("leaving a command's output", reader.cancel());
  };
  let timer: ReturnType<typeof setTimeout> | undefined;
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      // Set only after the first event, which names the process.
      timer ??= setTimeout(leave, Math.max(deadline - Date.now(), LEAST_WAIT_MS));
      const event: OutputEvent | ErrorBody = JSON.parse(next.value.data);
      if ("error" in event) throw PaddockError.fromBody(event, status);
      yield event;
    }
    if (!left) throw new PaddockError("interrupted", "The command's output broke off, so its outcome is not known.");
  } finally {
    if (timer !== undefined) clearTimeout(timer);
    if (!left) leave();
  }
}

import { Buffer } from "node:buffer";
import type { OutputEvent } from "../../protocol/api/commands.ts";
import { HeadAndTail, present } from "../../protocol/daemon/kept-output.ts";
import { limits } from "../../protocol/limits/index.ts";
import { eventsUntil } from "./events-until.ts";

const BROKE_OFF = "The command's output broke off, so its outcome is not known.";

interface Range {
  /** Output up to this cursor is left out. */
  readonly after: number;
  /** When to stop waiting for the command's end, in epoch milliseconds. */
  readonly deadline: number;
}

/** Reads a process's events, whose output is base64, into a tool's result: how it ended, or else the cursor to go on from. */
export async function commandResult(events: Response, { after, deadline }: Range): Promise<object> {
  const streams = {
    stdout: new HeadAndTail(limits.toolResultBytes / 2),
    stderr: new HeadAndTail(limits.toolResultBytes / 2),
  };
  let [process, cursor, lostBytes] = ["", 0, 0];

  for await (const event of eventsUntil<OutputEvent>(events, deadline, BROKE_OFF)) {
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

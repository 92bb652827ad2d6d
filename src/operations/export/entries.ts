import { EventSourceParserStream } from "eventsource-parser/stream";
import { MIB } from "../../protocol/limits/units.ts";
import type { Entry } from "./tar.ts";

export function json(path: string, value: unknown): Entry {
  return { path, body: [`${JSON.stringify(value, null, 2)}\n`] };
}

/** One JSON value a line. */
export function jsonLines(path: string, items: AsyncIterable<unknown>): Entry {
  async function* lines(): AsyncGenerator<string> {
    for await (const item of items) yield `${JSON.stringify(item)}\n`;
  }
  return { path, body: lines() };
}

export function download(path: string, { body, headers }: Response): Entry {
  const length = headers.get("content-length");
  return { path, body: body ?? [], size: length === null ? undefined : Number(length) };
}

export function events(path: string, { body }: Response): Entry {
  async function* parsed(): AsyncGenerator<unknown> {
    const frames = body?.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
    for await (const { data } of frames ?? []) yield JSON.parse(data);
  }
  return jsonLines(path, parsed());
}

/** A body that fails ends there. If its size is already in its header, zeros make up the rest. */
export async function* untilFailure(
  { body, size = 0 }: Entry,
  onFailure: (error: unknown) => void,
): AsyncGenerator<Uint8Array | string> {
  let left = size;
  try {
    for await (const chunk of body) {
      left -= chunk.length;
      yield chunk;
    }
  } catch (error) {
    onFailure(error);
    for (; left > 0; left -= MIB) yield new Uint8Array(Math.min(left, MIB));
  }
}

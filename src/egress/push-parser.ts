import { Buffer } from "node:buffer";
import type { RefUpdate } from "../policy/push-rules.ts";
import { PaddockError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits/index.ts";

export interface PushHead {
  readonly updates: readonly RefUpdate[];
  readonly capabilities: readonly string[];
  /** The whole request again, byte for byte. Its pack is read only as this is. */
  readonly body: ReadableStream<Uint8Array>;
}

const OBJECT_ID = "(?:[0-9a-f]{40}|[0-9a-f]{64})";
const SHALLOW = new RegExp(`^shallow ${OBJECT_ID}\n?$`);
const UPDATE = new RegExp(`^(${OBJECT_ID}) (${OBJECT_ID}) ([^\0\n]+)(?:\0([^\0\n]*))?\n?$`);
const TOO_MANY_REFS = "it names too many refs; push fewer at a time";

/**
 * Reads the packet lines at the head of a `git-receive-pack` request. It refuses all that it does
 * not understand, since the git host might read a ref update into it.
 */
export async function readPushHead(source: ReadableStream<Uint8Array>): Promise<PushHead> {
  const reader = source.getReader();
  const seen: Uint8Array[] = [];
  let unread = Buffer.alloc(0);
  let taken = 0;

  async function take(bytes: number): Promise<string> {
    taken += bytes;
    if (taken > limits.pushHeadBytes) throw unreadable(TOO_MANY_REFS);
    const parts: Uint8Array[] = [unread];
    for (let size = unread.length; size < bytes; ) {
      const { value, done } = await reader.read();
      if (done) throw unreadable("it ends before its list of refs does");
      seen.push(value);
      parts.push(value);
      size += value.length;
    }
    if (parts.length > 1) unread = Buffer.concat(parts);
    const text = unread.toString("utf8", 0, bytes);
    unread = unread.subarray(bytes);
    return text;
  }

  const updates: RefUpdate[] = [];
  const capabilities = new Set<string>();
  for (let prefix = await take(4); prefix !== "0000"; prefix = await take(4)) {
    const length = /^[0-9a-f]{4}$/.test(prefix) ? Number.parseInt(prefix, 16) : 0;
    if (length <= 4) throw unreadable("it is not made of git's packet lines");
    const line = await take(length - 4);
    if (SHALLOW.test(line)) continue;
    const [, oldId, newId, ref, offered] = UPDATE.exec(line) ?? [];
    if (!oldId || !newId || !ref) throw unreadable("it holds more than ref updates, as a signed push does");
    updates.push({ ref, oldId: unlessZero(oldId), newId: unlessZero(newId) });
    if (updates.length > limits.pushRefs) throw unreadable(TOO_MANY_REFS);
    for (const capability of offered?.split(" ") ?? []) capabilities.add(capability);
  }

  const body = new ReadableStream<Uint8Array>({
    start: (controller) => controller.enqueue(Buffer.concat(seen)),
    async pull(controller) {
      const { value, done } = await reader.read();
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel: (reason) => reader.cancel(reason),
  });
  return { updates, capabilities: [...capabilities], body };
}

function unlessZero(id: string): string | undefined {
  return /^0+$/.test(id) ? undefined : id;
}

function unreadable(why: string): PaddockError {
  return new PaddockError("egress_denied", `Paddock refused this push: ${why}.`);
}

import { randomUUID } from "node:crypto";
import { createWriteStream } from "node:fs";
import { lchown, rm } from "node:fs/promises";
import type { IncomingMessage } from "node:http";
import { pipeline } from "node:stream/promises";
import { USERS } from "../../src/protocol/daemon/control.ts";
import { PaddockError } from "../../src/protocol/errors.ts";
import { limits } from "../../src/protocol/limits/index.ts";
import { bodyOf } from "../end-mark.ts";

/** Stores a request's body for the tool, which removes it. The name is new, so it can be no link of the agent's. */
export async function storePatch(incoming: IncomingMessage): Promise<string> {
  const file = `/tmp/paddock-${randomUUID()}.patch`;
  const body = bodyOf(incoming);
  incoming.once("error", (error) => body.destroy(error));
  try {
    requireRoom(Number(incoming.headers["content-length"] ?? 0));
    await pipeline(bounded(body.iterator({ destroyOnReturn: false })), createWriteStream(file, { flags: "wx" }));
    await lchown(file, USERS.agent.uid, USERS.agent.uid);
    return file;
  } catch (error) {
    // What was not wanted is let go by, so that the sender gets to read the reply.
    incoming.unpipe().resume();
    await rm(file, { force: true });
    throw error;
  }
}

async function* bounded(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    requireRoom(size);
    yield chunk;
  }
}

function requireRoom(size: number): void {
  if (size > limits.patchBytes) throw new PaddockError("too_large", `A patch may have ${limits.patchBytes} bytes.`);
}

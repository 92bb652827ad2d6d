import { Mutex } from "async-mutex";
import { expect, test } from "vitest";
import * as z from "zod";
import { daemonCalls } from "../../src/protocol/daemon/routes.ts";
import { DaemonClient } from "../../src/sandbox/machine/daemon-client.ts";
import { madeUpReplies } from "../e2e/support/daemon-replies.ts";

const LARGE = JSON.stringify("x".repeat(100_000));

/** A reply that says when it is first read, and comes when it is released. */
function heldReply(text) {
  const released = Promise.withResolvers();
  const reply = { isRead: false, release: released.resolve };
  const pull = async (controller) => {
    reply.isRead = true;
    await released.promise;
    controller.enqueue(new TextEncoder().encode(text));
    controller.close();
  };
  const body = new ReadableStream({ pull }, { highWaterMark: 0 });
  return Object.assign(reply, { response: new Response(body, { headers: { "content-length": text.length } }) });
}

test("large replies are read one at a time, and a small one does not wait for them", async () => {
  const daemon = new DaemonClient({ largeReplies: new Mutex() }, "token", { passive: true });
  const replies = [heldReply(LARGE), heldReply(LARGE), heldReply('"small"')];
  const [first, second, small] = replies.map(({ response }) => daemon.read(response, z.string(), 1_000_000));
  replies[2].release();
  expect(await small).toBe("small");
  await expect.poll(() => replies.map(({ isRead }) => isRead)).toEqual([true, false, true]);
  for (const { release } of replies) release();
  expect([(await first).length, (await second).length]).toEqual([100_000, 100_000]);
});

const REPLIES = madeUpReplies({ large: false });

/** The value with each of its parts in turn replaced by one of another type. */
function* misshapen(value) {
  yield typeof value === "string" ? 7 : "seven";
  if (typeof value !== "object" || value === null) return;
  if (!Array.isArray(value)) yield [];
  for (const [key, part] of Object.entries(value)) {
    for (const wrong of misshapen(part)) yield Object.assign(structuredClone(value), { [key]: wrong });
  }
}

test.for(Object.keys(daemonCalls))("the reply to %s is refused if its shape or its size is wrong", async (name) => {
  const answerWith = (body, headers) => {
    const port = { fetch: async () => new Response(body, { headers }) };
    const daemon = new DaemonClient({ daemonPort: () => port, largeReplies: new Mutex() }, "token", { passive: true });
    return daemon.call(name, {}, { maxReplyBytes: 10_000 });
  };
  const right = JSON.stringify(REPLIES[name]);
  expect(JSON.stringify(await answerWith(right))).toBeDefined();

  const endless = new ReadableStream({ pull: (controller) => controller.enqueue(new Uint8Array(4096).fill(32)) });
  const wrongReplies = [
    ...Array.from(misshapen(REPLIES[name]), (value) => [JSON.stringify(value)]),
    [""],
    [right.slice(0, -1)],
    [Uint8Array.of(255, 0, 123, 254)],
    ["[".repeat(9000)],
    [right.padEnd(10_001)],
    [right, { "content-length": "10001" }],
    [endless],
  ];
  for (const [body, headers] of wrongReplies) {
    await expect(answerWith(body, headers), String(body)).rejects.toMatchObject({ code: "upstream_failed" });
  }
});

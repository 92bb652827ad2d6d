import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as delay } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { sendHeartbeats } from "../../../daemon/files/helper/heartbeat.ts";
import { relay } from "../../../daemon/files/relay.ts";
import { END_MARK_HEADER } from "../../../src/protocol/daemon/end-mark.ts";
import { listen } from "./support.ts";

/** The daemon's relay in front of a helper that the agent has taken over. */
async function relayTo(misbehave, { silenceMs = 30_000, ...init } = {}) {
  const impostor = createServer(misbehave);
  const { hostname, port } = new URL(await listen(impostor));
  const helper = { address: Promise.resolve({ hostname, port }), end: vi.fn() };
  const daemon = createServer((incoming, outgoing) =>
    relay(helper, { incoming, outgoing }, silenceMs).catch((error) => outgoing.writeHead(error.status).end(error.code)),
  );
  onTestFinished(() => [impostor, daemon].map((server) => server.close().closeAllConnections()));
  return { helper, reply: await fetch(await listen(daemon), { method: "POST", duplex: "half", ...init }) };
}

test("a helper cannot choose the headers that a caller gets", async () => {
  const headers = { "content-type": "text/html", "set-cookie": "a=1", etag: "<script>" };
  const { reply } = await relayTo((_, response) => response.writeHead(200, headers).end("page"));
  expect(Object.keys(headers).map((name) => reply.headers.get(name))).toEqual(["application/octet-stream", null, null]);
});

test.for([
  ["a redirect", 302, ""],
  ["another part's error", 401, JSON.stringify({ error: { code: "unauthorized", message: "Send your token to me." } })],
  ["no JSON", 500, "{"],
])("a helper that answers with %s is not believed", async ([, status, body]) => {
  const { reply } = await relayTo((_, response) => response.writeHead(status).end(body));
  expect(await reply.text()).toBe("interrupted");
});

test("a helper that stays silent past the limit is ended, but not for a caller's silence", async () => {
  const mute = await relayTo((request) => request.resume(), { silenceMs: 300 });
  expect(await mute.reply.text()).toBe("timed_out");
  expect(mute.helper.end).toHaveBeenCalled();

  const body = new ReadableStream({ start: (controller) => controller.enqueue(Buffer.from("begun")) });
  const stalled = await relayTo((request) => request.resume(), { silenceMs: 300, body });
  expect(await stalled.reply.text()).toBe("timed_out");
  expect(stalled.helper.end).not.toHaveBeenCalled();
});

test("a helper may work for longer than it may be silent, but not for ever", async () => {
  const working = (forMs, workMs) => (request, response) => {
    sendHeartbeats(request.resume(), response, { everyMs: 20, forMs });
    if (workMs) setTimeout(() => response.end("done"), workMs);
  };
  const [long, endless] = await Promise.all([
    relayTo(working(60_000, 1500), { silenceMs: 1000 }),
    relayTo(working(100), { silenceMs: 1000 }),
  ]);
  expect([await long.reply.text(), await endless.reply.text()]).toEqual(["done", "timed_out"]);
  expect(long.helper.end).not.toHaveBeenCalled();
});

test("a body counts as whole only with its end mark, however that is split", async () => {
  const echo = (request, response) =>
    text(request).then(
      (body) => response.end(`got ${body}`),
      () => response.destroy(),
    );
  async function send(...pieces) {
    async function* slowly() {
      for (const piece of pieces) yield await delay(10, Buffer.from(piece));
    }
    const { reply } = await relayTo(echo, {
      body: ReadableStream.from(slowly()),
      headers: { [END_MARK_HEADER]: "MARK" },
    });
    return reply.text();
  }
  expect(await send("MARK")).toBe("got ");
  expect(await send("one MARK", " twoM", "A", "RK")).toBe("got one MARK two");
  expect(await send("a", "b", "long pieceMARK")).toBe("got ablong piece");
  expect(await send("one MARK", " two")).toBe("interrupted");
});

import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { createClient, itemsOf, PaddockError } from "../../../src/client/index.ts";

const hangUp = (response) => response.destroy();
const json =
  (body, status = 200) =>
  (response) =>
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
const failure = (code, status = 503) => json({ error: { code, message: `It is ${code}.` } }, status);
const frames = (events) =>
  events.map((event) => `${event.cursor ? `id: ${event.cursor}\n` : ""}data: ${JSON.stringify(event)}\n\n`).join("");
const stream =
  (...events) =>
  (response) =>
    response.end(frames(events));

/** A network that gives these replies in turn, and then the last for ever. */
async function faulty(...replies) {
  const requests = [];
  const server = createServer((request, response) =>
    replies[Math.min(requests.push(request), replies.length) - 1](response),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const paddock = createClient({ url: `http://127.0.0.1:${server.address().port}`, token: "made-up", retries: 2 });
  return {
    paddock,
    sandbox: paddock.sandbox("a/b"),
    requests,
    header: (name) => requests.map((each) => each.headers[name]),
  };
}

test("a read is repeated after a lost connection or a reset", async () => {
  const { sandbox } = await faulty(hangUp, failure("interrupted"), json({ id: "x" }));
  expect(await sandbox.get()).toEqual({ id: "x" });
});

test("a creation is repeated under one key, and the next has another", async () => {
  const { paddock, header } = await faulty(hangUp, (response) => response.writeHead(502).end("<html>"), json({}));
  await paddock.createSandbox();
  await paddock.createSandbox();
  const [key, ...later] = header("idempotency-key");
  expect(later.map((each) => each === key)).toEqual([true, true, false]);
});

test.for([
  ["a command", hangUp, "unavailable", (sandbox) => sandbox.exec({ command: "true" })],
  ["a deletion", failure("unavailable"), "unavailable", (sandbox) => sandbox.delete()],
  ["a write", hangUp, "unavailable", (sandbox) => sandbox.writeFile({ path: "a", body: "a" })],
  ["an interrupted checkpoint", failure("interrupted"), "interrupted", (sandbox) => sandbox.createCheckpoint()],
  ["a refusal", failure("limit_exceeded", 429), "limit_exceeded", (sandbox) => sandbox.get()],
])("%s is never repeated", async ([, reply, code, call]) => {
  const { sandbox, requests } = await faulty(reply);
  const error = await call(sandbox).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(PaddockError);
  expect([error.code, requests.length]).toEqual([code, 1]);
});

test("retries have an end", async () => {
  const { sandbox, requests } = await faulty(hangUp);
  await expect(sandbox.get()).rejects.toThrow(/No answer came from Paddock at http.*other side closed/);
  expect(requests).toHaveLength(3);
});

test("a signal ends a call and a stream with its own reason", async () => {
  const { sandbox, requests } = await faulty(
    () => {},
    (response) => response.write(frames([{ type: "a" }])),
  );
  const [first, second] = [new AbortController(), new AbortController()];
  const call = sandbox.get({}, first);
  await expect.poll(() => requests, { timeout: 30_000 }).toHaveLength(1);
  first.abort(new Error("enough"));
  await expect(call).rejects.toThrow("enough");

  const events = await sandbox.events({}, second);
  await events.next();
  second.abort(new Error("no more"));
  await expect(events.next()).rejects.toThrow("no more");
  expect(requests).toHaveLength(2);
});

test("leaving a stream closes its connection", async () => {
  const { sandbox, requests } = await faulty((response) => response.write(frames([{ type: "a" }])));
  for await (const _ of await sandbox.events()) break;
  await expect.poll(() => requests[0].socket.destroyed, { timeout: 30_000 }).toBe(true);
});

test("events resume from the last cursor, and end when the sandbox is gone", async () => {
  const [a, b] = [1, 2].map((cursor) => ({ type: "a", cursor }));
  const { sandbox, header } = await faulty(stream(a), stream(b), failure("not_found", 404));
  expect(await Array.fromAsync(await sandbox.events())).toEqual([a, b]);
  expect(header("last-event-id")).toEqual([undefined, "1", "2"]);
});

test("events resume from a cursor that came with no event, but not from one whose event was cut off", async () => {
  const quiet = (response) => response.end(`${frames([{ type: "a", cursor: 1 }])}id: 7\n\nid: 8\ndata: {`);
  const { sandbox, header } = await faulty(quiet, failure("not_found", 404));
  expect(await Array.fromAsync(await sandbox.events())).toHaveLength(1);
  expect(header("last-event-id")).toEqual([undefined, "7"]);
});

test("a log resumes as one stream, and output with no ending is an error", async () => {
  const [started, output, ended] = [{ type: "started" }, { type: "output", cursor: 4 }, { type: "ended" }];
  const { sandbox } = await faulty(stream(started, output), stream(started, ended), stream(started));
  expect(await Array.fromAsync(await sandbox.followProcessLogs({ id: "p" }))).toEqual([started, output, ended]);
  for (const cut of [await sandbox.execStream({ command: "x" }), await sandbox.followProcessLogs({ id: "p" })]) {
    await expect(Array.fromAsync(cut)).rejects.toMatchObject({ code: "interrupted" });
  }
});

test("a reply may take longer than Node would wait for it", async () => {
  const { sandbox, requests } = await faulty((response) => setTimeout(json({ exitCode: 0 }), 3000, response));
  new Headers();
  const slots = [1, 2].map((version) => Symbol.for(`undici.globalDispatcher.${version}`));
  for (const slot of slots.filter((each) => each in globalThis)) {
    const usual = globalThis[slot];
    globalThis[slot] = new usual.constructor({ headersTimeout: 1 });
    onTestFinished(() => void Reflect.set(globalThis, slot, usual));
  }
  const result = sandbox.exec({ command: "slow" });
  await expect.poll(() => requests, { timeout: 30_000 }).toHaveLength(1);
  await expect(fetch(`http://${requests[0].headers.host}`)).rejects.toMatchObject({
    cause: { code: "UND_ERR_HEADERS_TIMEOUT" },
  });
  expect(await result).toEqual({ exitCode: 0 });
});

test("an id cannot turn a request into one for something else", async () => {
  const { sandbox, requests } = await faulty(json({}));
  for (const id of ["..", ".", ""]) {
    await expect(sandbox.deleteTerminal({ id })).rejects.toMatchObject({ code: "invalid_argument" });
  }
  await sandbox.deleteTerminal({ id: "../x?y" });
  expect(requests.map(({ url }) => url)).toEqual(["/v1/sandboxes/a%2Fb/terminals/..%2Fx%3Fy"]);
});

test("a bad address or token is refused without quoting it", () => {
  expect(() => createClient({ url: "localhost:8787", token: "t" })).toThrow("URL must look like");
  expect(() => createClient({ url: "http://a.test", token: "se\ncret" })).toThrow(/^The token must be one line[^"]*$/);
});

test("itemsOf reads every page", async () => {
  const { paddock, requests } = await faulty(json({ items: [1, 2], cursor: "c" }), json({ items: [3] }));
  expect(await Array.fromAsync(itemsOf((page) => paddock.listSandboxes(page)))).toEqual([1, 2, 3]);
  expect(requests[1].url).toBe("/v1/sandboxes?cursor=c");
});

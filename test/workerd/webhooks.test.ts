import { evictDurableObject, runDurableObjectAlarm, runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { Webhook } from "standardwebhooks";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Database } from "../../src/objects/database.ts";
import { randomId } from "../../src/protocol/ids.ts";
import { limits } from "../../src/protocol/limits/index.ts";
import { DAY_MS } from "../../src/protocol/limits/units.ts";
import { Deliveries } from "../../src/webhooks/deliveries.ts";
import { webhooksOf } from "../../src/webhooks/webhooks.ts";
import { withNetwork } from "./egress/support.ts";
import { ADMIN, call, newToken } from "./support/api.ts";

let owner;
let token;
let now;

const api = (method, path, body) => call(token, method, `/v1/webhooks${path}`, body);
const put = async (name, fields) =>
  (await api("PUT", `/${name}`, { url: `https://${name}.test/in?a`, ...fields })).body;
const deliveries = async (name) => (await api("GET", `/${name}/deliveries`)).body.items;
const until = (name) => expect.poll(() => deliveries(name), { timeout: 30_000, interval: 10 });
const object = () => env.WEBHOOKS.getByName(owner);
const sql = (query) => runInDurableObject(object(), (_, { storage }) => storage.sql.exec(query).toArray());

const EVENT = { type: "task.done", timestamp: "2026-01-01T00:00:00.000Z", data: { id: "t1" } };
const publish = (id, fields) => webhooksOf(env, owner).outbox.publish({ ...EVENT, id, ...fields });

/** Lets the pause before the next attempt pass. */
async function skipPause(name) {
  now = Date.parse((await deliveries(name))[0].nextAttemptAt);
  await runDurableObjectAlarm(object());
}

/** Takes the network's place, and returns what was posted. */
function receive(answer = (_request) => new Response()) {
  const posts = [];
  withNetwork(async (request) => {
    const { url, redirect, headers } = request;
    posts.push({ url, redirect, headers: Object.fromEntries(headers), body: await request.text() });
    return answer(request);
  });
  return posts;
}

beforeEach(async () => {
  // The clock stands still, and so far ahead that no alarm rings by itself.
  now = Date.now() + DAY_MS;
  vi.spyOn(Date, "now").mockImplementation(() => now);
  owner = randomId();
  ({ token } = await newToken({ owner }));
});

afterEach(async () => {
  for (const { name } of (await api("GET", "")).body.items) await api("DELETE", `/${name}`);
  vi.restoreAllMocks();
});

test("an event larger than a row arrives once and signed, at the webhooks that want it", async () => {
  const sent = receive();
  const { secret } = await put("all");
  await put("failures", { events: ["task.failed"] });
  const data = { id: "t1", text: "é".repeat(1_100_000) };
  await Promise.all([publish("t1.7", { data }), publish("t1.7", { data })]);
  await until("all").toMatchObject([{ type: "task.done", task: "t1", status: "delivered", responseStatus: 200 }]);
  await publish("t1.7", { data });

  expect(sent.map(({ url, redirect }) => [url, redirect])).toEqual([["https://all.test/in?a", "manual"]]);
  const [{ body, headers }] = sent;
  expect(new Webhook(secret).verify(body, headers)).toEqual({ ...EVENT, data });
  expect(await deliveries("all")).toMatchObject([{ id: headers["webhook-id"], attempts: 1 }]);
  expect([await deliveries("failures"), await sql("SELECT id FROM body_parts")]).toEqual([[], []]);
});

test("a failed delivery is tried again after a restart, with the same id and the present secret", async () => {
  const answers = [
    () => new Response("", { status: 302 }),
    () => Promise.reject(new Error("https://ci.test/in?a is down")),
  ];
  const sent = receive(() => answers.shift()?.() ?? new Response());
  await put("ci");
  await publish("one");
  await until("ci").toMatchObject([
    { status: "pending", responseStatus: 302, reason: expect.stringMatching(/Redirects/) },
  ]);
  await evictDurableObject(object());
  await skipPause("ci");
  await until("ci").toMatchObject([{ attempts: 2, reason: "The receiver did not answer: its URL is down" }]);

  const { secret } = await put("ci");
  await skipPause("ci");
  await until("ci").toMatchObject([{ status: "delivered", attempts: 3 }]);
  expect(new Set(sent.map(({ headers }) => headers["webhook-id"])).size).toBe(1);
  expect(new Webhook(secret).verify(sent[2].body, sent[2].headers)).toEqual(EVENT);
});

test.each([
  [500, 10],
  [410, 1],
])("a receiver that always answers %i gets %i attempts, further and further apart", async (status, attempts) => {
  const sent = receive(() => new Response("", { status }));
  await put("ci");
  await publish("one");
  const pauses = [];
  for (let made = 1; made < attempts; made++) {
    await until("ci").toMatchObject([{ attempts: made, responseStatus: status }]);
    const [{ lastAttemptAt, nextAttemptAt }] = await deliveries("ci");
    pauses.push(Date.parse(nextAttemptAt) - Date.parse(lastAttemptAt));
    await skipPause("ci");
  }
  await until("ci").toMatchObject([{ status: "failed", attempts, reason: `The receiver answered ${status}.` }]);
  expect(sent).toHaveLength(attempts);
  expect(pauses).toEqual(pauses.toSorted((a, b) => a - b));
});

test("a receiver that hangs holds up no other, and gets its events when it answers", async () => {
  let hangs = true;
  receive(async ({ url }) => {
    while (hangs && url.includes("slow")) await scheduler.wait(10);
    return new Response();
  });
  await Promise.all([put("slow"), put("quick")]);
  for (const id of ["one", "two"]) await publish(id);
  await until("quick").toMatchObject([{ status: "delivered" }, { status: "delivered" }]);
  expect(await deliveries("slow")).toMatchObject([{ attempts: 0 }, { status: "pending", attempts: 1 }]);
  hangs = false;
  await until("slow").toMatchObject([{ status: "delivered" }, { status: "delivered" }]);
});

test("the secret is shown once and stored sealed, and others see neither the webhook nor its whole URL", async () => {
  const { secret, ...webhook } = await put("ci");
  expect((await api("GET", "/CI")).body).toEqual(webhook);
  expect(JSON.stringify(await sql("SELECT * FROM webhooks"))).not.toContain(secret.slice(6));
  const reader = await newToken({ owner, readOnly: true });
  expect((await call(reader.token, "GET", "/v1/webhooks")).body.items).toEqual([
    { ...webhook, url: "https://ci.test" },
  ]);
  const stranger = await newToken({ owner: randomId() });
  expect((await call(stranger.token, "GET", "/v1/webhooks/ci/deliveries")).code).toBe("not_found");
});

test("a URL is held to the rules of an egress upstream", async () => {
  const status = async (url, as = token) =>
    (await call(as, "PUT", "/v1/webhooks/ci", { url }, { "paddock-owner": owner })).status;
  for (const url of ["http://127.0.0.1:9", "https://localhost/", "https://10.0.0.1", "https://db.internal"]) {
    expect(await status(url)).toBe(403);
  }
  for (const url of ["http://ci.test", "https://a:b@ci.test", "ci.test"]) expect(await status(url, ADMIN)).toBe(400);
  expect(await status("http://127.0.0.1:9", ADMIN)).toBe(200);
});

test("an owner's webhooks are bounded, and nothing is stored for an owner that has none", async () => {
  await publish("one");
  expect(await sql("SELECT name FROM sqlite_master WHERE name NOT GLOB '_*'")).toEqual([]);
  for (let at = 0; at < limits.webhooks; at++) await put(`w${at}`);
  expect([(await put("more")).error.code, (await put("w0")).name]).toEqual(["limit_exceeded", "w0"]);
});

test("what does not fit in the outbox is listed as failed", () =>
  runInDurableObject(object(), (_, { storage }) => {
    const outbox = new Deliveries(new Database(storage));
    const add = (id, bytes) => outbox.add("ci", { id, type: "task.done", task: "t1", body: new Uint8Array(bytes) });
    add("huge", limits.webhookBodyBytes + 1);
    for (let at = 0; at <= limits.webhookDeliveries; at++) add(`${at}`, 1);
    const failed = outbox.list("ci", { limit: 2000 }).items.filter(({ status }) => status === "failed");
    expect(failed.map(({ id, reason }) => `${id}: ${reason}`)).toEqual([
      expect.stringMatching(/^0: Too many/),
      expect.stringMatching(/^huge: The event is over/),
    ]);
    outbox.removeAll("ci");
    expect(storage.sql.exec("SELECT id FROM body_parts").toArray()).toEqual([]);
  }));

import { createExecutionContext, evictDurableObject, runInDurableObject } from "cloudflare:test";
import { env, exports } from "cloudflare:workers";
import { expect, test } from "vitest";
import { worker } from "../../../src/edge/worker.ts";
import { previewAt, previewOrigins } from "../../../src/operations/preview-links.ts";
import { retiredKeyUse } from "../../../src/operations/retired-keys.ts";
import { DAEMON_PORT } from "../../../src/protocol/daemon/control.ts";
import { randomId } from "../../../src/protocol/ids.ts";
import { limits } from "../../../src/protocol/limits/index.ts";
import { LIST_POSSIBLE_MAKERS } from "../../../src/registry/old-preview-makers.ts";
import { ADMIN, call, newToken, sleepingSandbox } from "../support/api.ts";

const PAGE = { accept: "text/html" };

/** There are no containers here, so a request that is let in fails to wake one. */
const LET_IN = 503;

async function setUp() {
  const owner = randomId();
  const sandbox = await sleepingSandbox(owner);
  const { token: writer } = await newToken({ owner });
  async function api(method, path = "", body = undefined, token = writer) {
    const init = { method, body: JSON.stringify(body), headers: { authorization: `Bearer ${token}` } };
    const reply = await exports.default.fetch(`http://127.0.0.1:8787/v1/sandboxes/${sandbox.id}/previews${path}`, init);
    return reply.status === 204 ? undefined : reply.json();
  }
  return { owner, sandbox, api, create: (fields = {}) => api("POST", "", { port: 3000, ...fields }) };
}

const visit = (url, headers = {}, method = "GET") =>
  exports.default.fetch(url, { method, headers, redirect: "manual" });
const statusOf = async (...request) => (await visit(...request)).status;
const bare = ({ url }) => url.split("?")[0];

test("a private preview takes its own token, and no other", async () => {
  const { create, sandbox } = await setUp();
  const [mine, other] = [await create(), await create()];
  expect(mine.url).toBe(`http://3000-${mine.id}-${sandbox.id}.localhost:8787/?paddock_token=${mine.token}`);
  for (const headers of [
    {},
    { "paddock-preview-token": other.token },
    { cookie: `__Host-paddock-preview=${other.token}` },
    { authorization: `Bearer ${env.PADDOCK_ADMIN_TOKEN}` },
    { "x-paddock-visit": JSON.stringify({ id: mine.id, port: 3000, signed: true }) },
  ]) {
    expect(await statusOf(bare(mine), headers)).toBe(401);
  }
  expect(await statusOf(bare(mine), {}, "HEAD")).toBe(401);
  expect(await statusOf(mine.url.replace("//3000-", "//3001-"))).toBe(404);
  expect(await statusOf(mine.url.replace(sandbox.id, randomId()))).toBe(404);
  expect((await sandbox.features.profile.summary()).state).toBe("sleeping");
  expect(await statusOf(bare(mine), { "paddock-preview-token": mine.token })).toBe(LET_IN);
});

test("a browser swaps the link for a cookie, which counts only on the preview's own pages", async () => {
  const preview = await (await setUp()).create();
  const origin = bare(preview).slice(0, -1).replace("http:", "https:");
  const reply = await visit(`${origin}//elsewhere.test?raw&paddock_token=${preview.token}`, PAGE);
  expect([reply.status, reply.headers.get("location")]).toEqual([302, `${origin}//elsewhere.test?raw`]);
  expect(reply.headers.getSetCookie()).toEqual([expect.stringMatching(/^__Host-.*; HttpOnly;.*; Secure;/)]);

  const cookie = `paddock-preview=planted; ${reply.headers.get("set-cookie").split(";")[0]}`;
  const from = (headers, method) => statusOf(origin, { cookie, ...headers }, method);
  expect(await from({ "sec-fetch-site": "same-site", "sec-fetch-dest": "script" })).toBe(401);
  expect(await from({ "sec-fetch-site": "same-site", "sec-fetch-dest": "document" }, "POST")).toBe(401);
  expect(await from({ origin: "https://sibling.localhost" })).toBe(401);
  expect(await from({ "sec-fetch-site": "cross-site", "sec-fetch-dest": "document" })).toBe(LET_IN);
  expect(await from({ "sec-fetch-site": "same-origin" }, "POST")).toBe(LET_IN);
  expect(await from({ "sec-fetch-site": "same-origin", "service-worker": "script" })).toBe(403);
});

test("a link stops working when it is revoked or expires", async () => {
  const { create, api } = await setUp();
  const [revoked, brief] = [await create(), await create({ expiresInMs: 1, public: true })];
  await api("DELETE", `/${revoked.id}`);
  expect(await statusOf(revoked.url, PAGE)).toBe(404);
  await expect.poll(() => statusOf(brief.url)).toBe(404);
  expect(await api("GET")).toEqual({ items: [] });
  expect(await api("DELETE", `/${revoked.id}`)).toMatchObject({ error: { code: "not_found" } });
});

test("a read-only token sees a preview, but not the way in", async () => {
  const { create, api, owner } = await setUp();
  const preview = await create();
  const { token } = await newToken({ owner, readOnly: true });
  expect((await api("GET")).items).toEqual([preview]);
  expect((await api("GET", "", undefined, token)).items).toEqual([
    { ...preview, url: bare(preview), token: undefined },
  ]);
  expect(await api("POST", "", { port: 80 }, token)).toMatchObject({ error: { code: "forbidden" } });
});

test("a preview ends with the token that made it, and with that token's maker", async () => {
  const { api, owner } = await setUp();
  const parent = await newToken({ owner, expiresInMs: 3_600_000 });
  const child = (await call(parent.token, "POST", "/v1/tokens", {})).body;
  const make = ({ token }, fields) => api("POST", "", { port: 3000, expiresInMs: limits.previewMs, ...fields }, token);
  const made = [await make(parent, { public: true }), await make(child)];
  expect(made.map(({ expiresAt }) => expiresAt)).toEqual([parent.expiresAt, parent.expiresAt]);

  await call(ADMIN, "DELETE", `/v1/tokens/${parent.id}`);
  for (const { url } of made) expect([await statusOf(url), await statusOf(url, PAGE)]).toEqual([404, 404]);
  expect(await api("GET")).toEqual({ items: [] });
});

test("a link to someone else's preview ends with the token that was shown it", async () => {
  const { create, api, owner } = await setUp();
  const [preview, guest] = [await create(), await newToken({ owner })];
  const [shown] = (await api("GET", "", undefined, guest.token)).items;
  expect(await statusOf(shown.url)).toBe(LET_IN);
  expect(await statusOf(shown.url.replace(`.${guest.id}`, ""))).toBe(401);
  await call(ADMIN, "DELETE", `/v1/tokens/${guest.id}`);
  expect([await statusOf(shown.url), await statusOf(preview.url)]).toEqual([404, LET_IN]);
});

async function asTheFirstReleaseStoredIt(sandbox) {
  const object = env.SANDBOXES.getByName(sandbox.id);
  await runInDurableObject(object, (_, { storage }) => {
    storage.sql.exec("ALTER TABLE previews DROP COLUMN token_id");
    storage.sql.exec("UPDATE schema_versions SET version = 1 WHERE feature = 'previews'");
  });
  await evictDurableObject(object);
}

test("a preview that the first release stored ends with any token that could have made it, and with no other", async () => {
  const { api, owner, sandbox } = await setUp();
  const maker = await newToken({ owner, sandbox: sandbox.id });
  const others = [
    await newToken({ owner, readOnly: true }),
    await newToken({ owner, sandbox: (await sleepingSandbox(owner)).id }),
  ];
  const { url, createdAt } = await api("POST", "", { port: 3000 }, maker.token);
  await expect.poll(() => Date.now(), { interval: 1 }).toBeGreaterThan(Date.parse(createdAt));
  others.push(await newToken({ owner }));
  await asTheFirstReleaseStoredIt(sandbox);
  await runInDurableObject(env.REGISTRIES.getByName(owner), (_, { storage }) => {
    storage.sql.exec(`DROP TABLE possible_makers; ${LIST_POSSIBLE_MAKERS}`);
  });

  for (const { id } of others) await call(ADMIN, "DELETE", `/v1/tokens/${id}`);
  expect(await statusOf(url)).toBe(LET_IN);
  await call(ADMIN, "DELETE", `/v1/tokens/${maker.id}`);
  expect([await statusOf(url), await api("GET")]).toEqual([404, { items: [] }]);
});

test("a visitor to a public preview does not wake the sandbox, even if the first release stored the preview", async () => {
  const { create, sandbox } = await setUp();
  const { url } = await create({ public: true });
  const expectAsleep = async () => {
    expect((await (await visit(url)).json()).error.message).toContain("asleep");
    expect(await statusOf(url, {}, "HEAD")).toBe(503);
    expect((await sandbox.features.profile.summary()).state).toBe("sleeping");
  };
  await expectAsleep();

  await asTheFirstReleaseStoredIt(sandbox);
  await expectAsleep();
});

test("the daemon's port, too long a life and too many previews are refused", async () => {
  const { create } = await setUp();
  expect((await create({ port: DAEMON_PORT })).error.message).toContain("daemon");
  expect((await create({ expiresInMs: limits.previewMs + 1 })).error.code).toBe("invalid_argument");
  for (let count = 0; count < limits.previews; count++) await create();
  expect((await create()).error.code).toBe("limit_exceeded");
});

const address = { port: 80, id: "a".repeat(20), sandboxId: "b".repeat(20) };

test.for([
  ["localhost", "http://127.0.0.1:8787", "http://LABEL.localhost:8787"],
  ["localhost:8787", undefined, "http://LABEL.localhost:8787"],
  ["localhost:8787", "https://paddock", "http://LABEL.localhost:8787"],
  ["*.Previews.test", "https://api.test", "https://LABEL.previews.test"],
  ["previews.test", "http://paddock", "https://LABEL.previews.test"],
  ["previews.test", undefined, "https://LABEL.previews.test"],
])("under the domain %s, a caller at %s is given %s", ([domain, apiOrigin, expected]) => {
  const configured = { PADDOCK_PREVIEW_DOMAIN: domain };
  const origin = previewOrigins(configured, apiOrigin)(address);
  expect(origin).toBe(expected.replace("LABEL", `80-${address.id}-${address.sandboxId}`));
  expect(previewAt(configured, new URL(origin).hostname)).toEqual(address);
  expect(previewAt(configured, `${new URL(origin).hostname}.other.test`)).toBeUndefined();
});

test.for([undefined, "", "localhost"])("a deployment whose domain is %j is told to set one", (domain) => {
  expect(() => previewOrigins({ PADDOCK_PREVIEW_DOMAIN: domain }, "https://api.test")).toThrow(
    "PADDOCK_PREVIEW_DOMAIN",
  );
});

test("a link outlives a rotation of the secret key, and the old key makes none for a newer preview", async () => {
  const { create } = await setUp();
  const older = await create();
  await retiredKeyUse({ ...env, PADDOCK_NEXT_SECRET_KEY: "the-next-key" }, true);
  const retiredBy = Date.now();
  await expect.poll(() => Date.now(), { interval: 1 }).toBeGreaterThan(retiredBy);
  const newer = await create();
  async function statusAfterwards(preview) {
    const request = new Request(bare(preview), { headers: { "paddock-preview-token": preview.token } });
    return (await worker.fetch(request, { ...env, PADDOCK_SECRET_KEY: "the-next-key" }, createExecutionContext()))
      .status;
  }
  expect([await statusAfterwards(older), await statusAfterwards(newer)]).toEqual([LET_IN, 401]);
});

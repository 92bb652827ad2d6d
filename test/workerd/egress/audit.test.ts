import { runInDurableObject } from "cloudflare:test";
import { env, exports } from "cloudflare:workers";
import { expect, test } from "vitest";
import { discard } from "../../../src/egress/refusals.ts";
import { Database } from "../../../src/objects/database.ts";
import { randomId } from "../../../src/protocol/ids.ts";
import { limits } from "../../../src/protocol/limits/index.ts";
import { AuditLog } from "../../../src/sandbox/egress/audit-log.ts";
import { ADMIN, call, sleepingSandbox } from "../support/api.ts";

test("requests are listed at once, paged and filtered, with long paths cut", async () => {
  const { id } = await sleepingSandbox("default");
  const egress = exports.Egress({ props: { owner: "default", sandboxId: id } });
  for (const url of ["a.test/1?secret", "b.test/2", "a.test/3", `c.test/${"x".repeat(limits.auditTextChars)}`]) {
    const reply = await egress.fetch(`https://${url}`, { method: url.startsWith("b") ? "DELETE" : "GET" });
    expect((await reply.json()).error.code).toBe("egress_denied");
  }
  const list = async (query) => (await call(ADMIN, "GET", `/v1/sandboxes/${id}/audit?${query}`)).body;
  const paths = async (query) => (await list(query)).items.map(({ path }) => path);

  const first = await list("host=A.test&limit=1");
  expect(first.items).toMatchObject([{ path: "/3", decision: "denied" }]);
  expect(await paths(`host=a.test&cursor=${first.cursor}`)).toEqual(["/1"]);
  expect(await paths("order=oldest&limit=2")).toEqual(["/1", "/2"]);
  expect(await paths("method=delete")).toEqual(["/2"]);
  expect(await paths("decision=allowed")).toEqual([]);
  expect(await paths("since=2999-01-01T00:00:00Z")).toEqual([]);
  expect(await paths("host=c.test")).toEqual([`/${"x".repeat(limits.auditTextChars - 2)}…`]);
});

test("a sandbox can be deleted while its requests are being logged", async () => {
  const { features } = await sleepingSandbox("default");
  const reported = features.egress.report([{ ...ENTRY, id: "late", decision: "allowed" }]);
  await features.profile.summary();
  await features.existence.destroy();
  await expect(reported).resolves.toBeUndefined();
});

const withLog = (work) =>
  runInDurableObject(env.REGISTRIES.getByName(randomId()), (_, { storage }) =>
    work(new AuditLog(new Database(storage)), storage),
  );
const ENTRY = { at: new Date().toISOString(), method: "GET", host: "a.test", path: "/", status: 403 };

test.each(["denied", "allowed"])("a flood of %s requests erases nothing before it, and is counted", (decision) =>
  withLog(async (log, { sql }) => {
    await log.put({ ...ENTRY, id: "allowed before", decision: "allowed" });
    await log.put({ ...ENTRY, id: "denied before", decision: "denied" });
    const flood = limits.auditOldestEntries + limits.auditNewestEntries + 3000;
    let stored;
    for (let at = 0; at < flood; at++) stored = log.put({ ...ENTRY, id: `${at}`, host: `${at}.test`, decision });
    await stored;

    const { items, dropped } = log.list({ order: "oldest", limit: 2 });
    expect(items.map(({ id }) => id)).toEqual(["allowed before", "denied before"]);
    expect(log.list({ order: "newest", limit: 1 }).items).toMatchObject([{ id: `${flood - 1}` }]);
    expect(dropped).toHaveLength(limits.auditDroppedHosts + 1);
    expect(dropped[0]).toMatchObject({ decision, host: "*", firstAt: ENTRY.at, lastAt: ENTRY.at });
    const { kept } = sql.exec("SELECT count(*) AS kept FROM audit").one();
    expect(dropped.reduce((sum, { count }) => sum + count, kept)).toBe(flood + 2);
    expect(log.list({ order: "oldest", limit: 1, since: "2999-01-01T00:00:00Z" })).toEqual({ items: [] });
  }),
);

test("a denial that is repeated is one entry with a count, until a pause", () =>
  withLog(async (log) => {
    const time = (ms) => new Date(ms).toISOString();
    async function request(id, ms, fields = {}) {
      const entry = { ...ENTRY, id, at: time(ms), decision: "denied", ...fields };
      // As it is admitted, as it ends, and once more after a reset.
      await Promise.all([log.put({ ...entry, status: undefined }), log.put(entry), log.put(entry)]);
    }
    await request("1", 0);
    await Promise.all([request("2", 1), request("other", 2, { path: "/other" }), request("3", 3)]);
    await request("later", 4 + limits.auditRepeatMs);
    const { items } = log.list({ order: "oldest", limit: 10 });
    expect(items.map(({ id, count, firstAt }) => [id, count, firstAt])).toEqual([
      ["other", undefined, undefined],
      ["3", 3, time(0)],
      ["later", undefined, undefined],
    ]);
  }));

test("a denied request whose body never ends is read only up to the limit", async () => {
  const endless = new ReadableStream({ pull: (controller) => controller.enqueue(new Uint8Array(2 ** 20)) });
  await discard(endless);
  expect(await endless.getReader().read()).toMatchObject({ done: true });
});

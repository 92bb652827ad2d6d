import { runDurableObjectAlarm, runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { isoTime } from "../../../src/protocol/fields.ts";
import { limits } from "../../../src/protocol/limits/index.ts";
import { trailOf } from "../../../src/trail/trail.ts";

const at = isoTime(Date.now());
const report = (id, fields = {}, isEnding = false) => ({
  entry: { id, at, actor: { person: "mal" }, via: "http", operation: "exec", summary: id, outcome: "done", ...fields },
  isEnding,
});
const listed = async ({ entries }, filter = {}) => (await entries.list({ via: [], limit: 1000, ...filter })).items;

test("a flood removes nothing, and hides neither other people's calls nor the flooder's other ones", async () => {
  const trail = trailOf(env, "flooded");
  await trail.entries.add([report("before")]);
  await runInDurableObject(env.TRAILS.getByName("flooded"), (_, { storage }) => {
    storage.sql.exec("UPDATE allowances SET used = ?", limits.activityEntriesPerDay);
  });
  const flood = Array.from({ length: limits.activityEntriesPerOperation + 50 }, (_, index) => report(`flood ${index}`));
  await trail.entries.add([
    ...flood,
    report("long", { outcome: "started" }),
    report("long", {}, true),
    report("other operation", { operation: "allowHosts" }),
    report("refusal", { outcome: "refused" }),
    report("other person", { actor: { person: "ada" } }),
  ]);

  const entries = await listed(trail);
  const inFull = entries.filter(({ count, id }) => !count && !id.startsWith("flood"));
  expect(inFull.map(({ id }) => id)).toEqual(["other person", "refusal", "other operation", "before"]);
  expect(entries.flatMap(({ count }) => count ?? [])).toEqual([1, 50]);
});

test("a call's start and ending make one entry in either order, and entries go only with age", async () => {
  const trail = trailOf(env, "aged");
  const started = { outcome: "started" };
  await trail.entries.add([report("a", started), report("a", {}, true), report("b", {}, true), report("b", started)]);
  const agedBy = (ms) => ({ at: isoTime(Date.now() - ms) });
  await trail.entries.add([
    report("old", agedBy(limits.activityMs - 60_000)),
    report("over", agedBy(limits.activityMs + 1)),
  ]);

  expect(await runDurableObjectAlarm(env.TRAILS.getByName("aged"))).toBe(true);
  expect(await listed(trail)).toMatchObject(["b", "a", "old"].map((id) => ({ id, outcome: "done" })));
});

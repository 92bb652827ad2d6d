import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { dayOf } from "../../../src/protocol/api/usage.ts";
import { usageOf } from "../../../src/usage/usage.ts";
import { withNetwork } from "../egress/support.ts";
import { newOwner } from "./support.ts";

const HOUR_MS = 3_600_000;

test("the report groups by model and by label, dearest first, and keeps a call whose sandbox is deleted midway", async () => {
  const { api, sandbox } = await newOwner();
  const web = await sandbox({ labels: { team: "web", kind: "fix", "paddock/task": "one" } });
  const plain = await sandbox();
  withNetwork(async (request) => {
    const { model, last } = await request.json();
    if (last) await api("DELETE", `/v1/sandboxes/${web.id}`);
    return Response.json({ model, usage: { input_tokens: 1000, output_tokens: 1000 } });
  });
  await plain.ask({ model: "claude-haiku-4-5" });
  await plain.ask({ model: "home-made" });
  await web.ask({ model: "claude-opus-4-6", last: true });

  const report = async (query) => (await api("GET", `/v1/usage?${query}`)).body;
  const rows = async (query) => (await report(query)).items.map(({ key, usd }) => [key, usd]);
  expect(await rows("by=model")).toEqual([
    ["home-made", null],
    ["claude-opus-4-6", 0.03],
    ["claude-haiku-4-5", 0.006],
  ]);
  expect(await rows("by=label")).toEqual([
    [null, null],
    ["kind=fix", 0.03],
    ["team=web", 0.03],
  ]);
  expect(await rows(`by=model&cursor=${(await report("by=model&limit=2")).cursor}`)).toEqual([
    ["claude-haiku-4-5", 0.006],
  ]);
  expect((await report("by=label")).total).toMatchObject({
    tokens: 6000,
    usd: null,
    pricedUsd: 0.036,
    unpricedTokens: 2000,
  });
  expect(await report("since=2999-01-01")).toMatchObject({ items: [], total: { tokens: 0, usd: 0 } });
  for (const [query, field] of [
    ["by=colour", "by"],
    ["since=yesterday", "since"],
    ["since=2020-02-02&until=2020-02-01", "since"],
  ])
    expect((await report(query)).error.message).toContain(field);
});

test("container time goes to the days on which it passed, once however often it is reported, and while it runs", async () => {
  const { owner, api } = await newOwner();
  const { containers } = usageOf(env, owner);
  const midnight = Date.parse(dayOf(Date.now() - 48 * HOUR_MS));
  const spender = { repo: "github.com/acme/site", person: "ada@example.com", labels: [] };
  const overnight = { startedAt: midnight - HOUR_MS, endedAt: midnight + 2 * HOUR_MS };
  for (const runs of [[{ ...overnight, endedAt: null }], [overnight], [overnight]])
    await containers.report("a", spender, runs);
  await containers.report("b", { labels: [] }, [{ startedAt: Date.now() - HOUR_MS, endedAt: null }]);

  const hours = async (query) =>
    (await api("GET", `/v1/usage?${query}`)).body.items.map(({ key, containerMs }) => [
      key,
      Math.round(containerMs / HOUR_MS),
    ]);
  expect(await hours(`by=day&until=${dayOf(midnight)}`)).toEqual([
    [dayOf(midnight - 1), 1],
    [dayOf(midnight), 2],
  ]);
  expect(await hours("by=repo")).toEqual([
    [spender.repo, 3],
    [null, 1],
  ]);
  expect(await hours("by=person")).toEqual([
    [spender.person, 3],
    [null, 1],
  ]);
  expect(await hours("by=model")).toEqual([]);
});

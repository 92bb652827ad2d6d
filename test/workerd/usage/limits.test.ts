import { expect, test } from "vitest";
import { limits } from "../../../src/protocol/limits/index.ts";
import { withNetwork } from "../egress/support.ts";
import { newOwner } from "./support.ts";

/** At Opus's $25 a million, each answer costs $1. */
function withModel(model = "claude-opus-4-6", beforeAnswer = async () => {}) {
  return withNetwork(async (request) => {
    await request.text();
    await beforeAnswer();
    return Response.json({ model, usage: { output_tokens: 40_000 } });
  });
}

const OPUS = { model: "claude-opus-4-6" };
const statusesOf = async (replies) => (await Promise.all(replies)).map(({ status }) => status).sort();

test("calls at once pass a budget in dollars by one call at most, and go on when it is raised", async () => {
  const { api, sandbox } = await newOwner();
  const { id, ask, usage } = await sandbox({ budget: { usd: 0.5 } });
  withModel();
  expect(await statusesOf([ask(OPUS), ask(OPUS), ask(OPUS)])).toEqual([200, 400, 400]);
  expect([(await usage()).usd, (await ask(OPUS)).text]).toEqual([
    1,
    expect.stringContaining("budget of $0.50 is spent"),
  ]);
  await api("PATCH", `/v1/sandboxes/${id}`, { budget: { usd: 1.01 } });
  expect((await ask(OPUS)).status).toBe(200);
});

test("sandboxes that run at once pass their owner's monthlyUsd by one call at most, and deleting them frees nothing", async () => {
  const { owner, api, sandbox } = await newOwner();
  const setQuota = async (monthlyUsd) => (await api("PUT", `/v1/owners/${owner}/quota`, { monthlyUsd })).body;
  const all = await Promise.all([sandbox(), sandbox(), sandbox(), sandbox()]);
  expect(await setQuota(0.5)).toMatchObject({ monthlyUsd: 0.5, running: limits.runningPerOwner });
  withModel();
  expect(await statusesOf(all.map(({ ask }) => ask(OPUS)))).toEqual([200, 400, 400, 400]);

  for (const { id } of all) await api("DELETE", `/v1/sandboxes/${id}`);
  const { ask } = await sandbox();
  expect((await ask(OPUS)).text).toContain("$0.50 a month is spent");
  expect((await api("GET", "/v1/usage")).body.month).toMatchObject({ monthlyUsd: 0.5, usedUsd: 1 });
  expect(await setQuota(null)).not.toHaveProperty("monthlyUsd");
  expect((await ask(OPUS)).status).toBe(200);
});

test("calls run together while the month has room for the most that they could cost", async () => {
  const { owner, api, sandbox } = await newOwner();
  await api("PUT", `/v1/owners/${owner}/quota`, { monthlyUsd: 200 });
  const allArrived = Promise.withResolvers();
  const sent = withModel(OPUS.model, () => (sent.length === 3 ? allArrived.resolve() : allArrived.promise));
  const all = await Promise.all([sandbox(), sandbox(), sandbox()]);
  expect(await statusesOf(all.map(({ ask }) => ask(OPUS)))).toEqual([200, 200, 200]);
});

test.each([
  ["a budget in dollars", { budget: { usd: 3 } }, null],
  ["a monthlyUsd", { budget: null }, 3],
])(
  "under %s alone, tokens bound a model with no price, and no call goes unmetered",
  async (_, settings, monthlyUsd) => {
    const { owner, api, sandbox } = await newOwner();
    await api("PUT", `/v1/owners/${owner}/quota`, { monthlyUsd });
    const { ask, usage } = await sandbox(settings);
    withModel("home-made");
    expect((await ask({}, "anthropic.test/v1/messages/batches")).status).toBe(403);
    const replies = [await ask(), await ask(), await ask()];
    expect(replies.map(({ status }) => status)).toEqual([200, 200, 400]);
    expect(replies[2].text).toContain("80,000 tokens went to a model with no price");
    expect(await usage()).toMatchObject({ usd: null, pricedUsd: 0, unpricedTokens: 80_000 });
  },
);

test("a policy's limit in dollars is added to each budget, and refuses a larger one", async () => {
  const { api, sandbox } = await newOwner();
  const { id } = await sandbox({ budget: { tokens: 500 } });
  await api("PUT", "/v1/policy", { limits: { budget: { usd: 5 } } });
  const change = (budget) => api("PATCH", `/v1/sandboxes/${id}`, { budget });
  expect((await api("GET", `/v1/sandboxes/${id}`)).body.budget).toEqual({ tokens: 500, usd: 5 });
  expect((await change({ usd: 2 })).body.budget).toEqual({ usd: 2 });
  expect(await statusesOf([{ usd: 5.01 }, null, {}, { usd: -1 }].map(change))).toEqual([400, 400, 403, 403]);
});

import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { randomId } from "../../../src/protocol/ids.ts";
import { registryOf } from "../../../src/registry/registry.ts";
import { sleepingSandbox } from "../support/api.ts";
import { fromContainer, withNetwork } from "./support.ts";

async function withBudget(tokens) {
  const owner = randomId();
  await registryOf(env, owner).rules.put({ name: "anthropic", hosts: ["model.test"] });
  const { id, features } = await sleepingSandbox(owner);
  await features.profile.update({ budget: { tokens } });
  const ask = (body, headers) =>
    fromContainer(owner, id, "https://model.test/v1/messages", { method: "POST", body, headers });
  return { features, ask };
}

test.each([
  ["states no length", {}],
  ["states a false length beside its chunks", { "content-length": "2", "transfer-encoding": "chunked" }],
])("of many large calls at once, each of which %s, only one passes the budget", async (_, headers) => {
  const { features, ask } = await withBudget(300_000);
  withNetwork(async (request) => {
    const { length } = await request.text();
    await scheduler.wait(100);
    return Response.json({ usage: { input_tokens: length } });
  });
  const body = JSON.stringify("x".repeat(399_998));
  await Promise.all(Array.from({ length: 6 }, async () => (await ask(body, headers)).text()));
  expect((await features.profile.details()).usage.tokens).toBe(400_000);
});

test("calls that state no length run together once their bodies have shown that they fit", async () => {
  const { ask } = await withBudget(1_000_000);
  const allArrived = Promise.withResolvers();
  const sent = withNetwork(async (request) => {
    await request.text();
    if (sent.length === 3) allArrived.resolve();
    await allArrived.promise;
    return Response.json({ usage: { input_tokens: 1 } });
  });
  const replies = await Promise.all([ask("{}"), ask("{}"), ask("{}")]);
  expect(replies.map(({ status }) => status)).toEqual([200, 200, 200]);
});

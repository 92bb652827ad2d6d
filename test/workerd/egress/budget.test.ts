import { evictDurableObject, runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { Database } from "../../../src/objects/database.ts";
import { randomId } from "../../../src/protocol/ids.ts";
import { limits } from "../../../src/protocol/limits/index.ts";
import { CheckpointIndex } from "../../../src/registry/checkpoints.ts";
import { registryOf } from "../../../src/registry/registry.ts";
import { call, newToken, sleepingSandbox } from "../support/api.ts";
import { fromContainer, withNetwork } from "./support.ts";

async function withBudget(tokens) {
  const owner = randomId();
  await registryOf(env, owner).rules.put({ name: "anthropic", hosts: ["model.test"] });
  const { id, features } = await sleepingSandbox(owner);
  await features.profile.update({ budget: { tokens } });
  const ask = (body, headers) =>
    fromContainer(owner, id, "https://model.test/v1/messages", { method: "POST", body, headers });
  return { id, features, ask };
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

/** Changes what a sandbox has stored, and has its object start again from that. */
async function restart(id, statements = "SELECT 1") {
  await runInDurableObject(env.SANDBOXES.getByName(id), (_, { storage }) => void storage.sql.exec(statements));
  await evictDurableObject(env.SANDBOXES.getByName(id));
}

test.each([
  [null, { tokens: limits.defaultBudgetTokens + 70_000_000 }],
  [{ tokens: 5 }, { tokens: 5 }],
])("a sandbox that 0.1.0 stored with the budget %j gets %j, and its owner can lift that", async (stored, budget) => {
  const owner = randomId();
  const { id, features } = await sleepingSandbox(owner);
  await features.profile.update({ budget: stored });
  await restart(
    id,
    `UPDATE stored SET value = json_remove(value, '$.format') WHERE key = 'record';
     UPDATE settled_tokens SET input = 60000000, output = 10000000`,
  );
  expect((await features.profile.details()).budget).toEqual(budget);

  const lift = async (scope) =>
    (await call((await newToken({ owner, ...scope })).token, "PATCH", `/v1/sandboxes/${id}`, { budget: null })).status;
  expect([await lift({ sandbox: id }), await lift({ readOnly: true }), await lift({})]).toEqual([403, 403, 200]);
  await restart(id);
  expect((await features.profile.details()).budget).toBeNull();
});

test("the tokens that 0.1.0 counted have no price, and leave a budget in dollars whole", async () => {
  const { id, features, ask } = await withBudget(1);
  await restart(id, "UPDATE settled_tokens SET input = 60000000");
  await features.profile.update({ budget: { usd: 1 } });
  withNetwork(() => Response.json({ model: "claude-opus-4-6", usage: { output_tokens: 1000 } }));
  await (await ask("{}")).text();
  expect((await features.profile.details()).usage).toMatchObject({ tokens: 60_001_000, usd: null, pricedUsd: 0.025 });
});

test("a checkpoint that 0.1.0 stored with no budget leaves its forks the default, and any other passes its own on", () =>
  runInDurableObject(env.SANDBOXES.getByName(randomId()), (_, { storage }) => {
    const database = new Database(storage);
    database.migrate("checkpoints", [
      `CREATE TABLE checkpoints (
         seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT, sandbox TEXT, checkpoint TEXT, save TEXT, settings TEXT);
       INSERT INTO checkpoints (id, settings)
       VALUES ('none', '{"cwd":"/workspace","budget":null}'), ('five', '{"budget":{"tokens":5}}')`,
    ]);
    const checkpoints = new CheckpointIndex({ database });
    expect(checkpoints.settings("none")).toEqual({ cwd: "/workspace" });
    expect(checkpoints.settings("five")).toEqual({ budget: { tokens: 5 } });
  }));

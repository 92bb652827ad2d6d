import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { Database } from "../../src/objects/database.ts";
import { randomId } from "../../src/protocol/ids.ts";
import { limits } from "../../src/protocol/limits/index.ts";
import { CheckpointIndex } from "../../src/registry/checkpoints.ts";
import { IdempotencyKeys } from "../../src/registry/idempotency.ts";
import { call, newToken, sleepingSandbox } from "./support/api.ts";

const inRegistry = (owner, work) =>
  runInDurableObject(env.REGISTRIES.getByName(owner), (_, { storage }) => work(new Database(storage)));

test("the tokens for one sandbox have checkpoints of their own, and cannot use up anyone else's", async () => {
  const owner = randomId();
  const [mine, other] = [await sleepingSandbox(owner), await sleepingSandbox(owner)];
  await inRegistry(owner, (database) => {
    const checkpoints = new CheckpointIndex({ database, env, saves: { hold() {} } });
    const add = (share) => checkpoints.add({ id: randomId(), sandbox: mine.id }, { id: "save" }, {}, share);
    for (let count = 0; count < limits.checkpointsPerSandboxTokens; count++) add(mine.id);
    expect(() => add(mine.id)).toThrow(/tokens for one sandbox/);
    for (let count = 0; count < limits.checkpointsPerOwner; count++) add(undefined);
    expect(() => add(undefined)).toThrow(/An owner may have/);
    add(other.id);
  });

  const { token } = await newToken({ owner, sandbox: mine.id });
  expect(await call(token, "POST", `/v1/sandboxes/${mine.id}/checkpoints`)).toMatchObject({
    code: "limit_exceeded",
    message: expect.stringContaining("tokens for one sandbox"),
  });
  expect((await mine.features.profile.summary()).state).toBe("sleeping");
});

test("they cannot push their owner's idempotency keys out either", () =>
  inRegistry(randomId(), (database) => {
    const keys = new IdempotencyKeys({ database });
    keys.claim("the owner's", "request");
    keys.complete("the owner's", "result");
    for (let count = 0; count <= limits.idempotencyKeys; count++) keys.claim(`key ${count}`, "request", "sandbox");
    expect(keys.claim("the owner's", "request")).toEqual({ state: "done", result: "result" });
    expect(database.number("SELECT count(*) FROM idempotency_keys")).toBe(limits.idempotencyKeysPerSandbox + 1);
  }));

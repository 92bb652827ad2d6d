import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { randomId } from "../../src/protocol/ids.ts";
import { registryOf } from "../../src/registry/registry.ts";
import { call, newToken, sleepingSandbox } from "./support/api.ts";

async function setUp() {
  const owner = randomId();
  const [{ token }, { id }] = [await newToken({ owner }), await sleepingSandbox(owner)];
  const api = (method, path, body, headers) =>
    call(token, method, path.replace("~", `/v1/sandboxes/${id}`), body, headers);
  return { owner, id, api };
}

test("a session's name works as its id, and means the newest unless it is to be deleted", async () => {
  const { api } = await setUp();
  const create = async (name) => (await api("POST", "~/sessions", { agent: "claude", name })).body.id;
  const [first, second] = [await create("fix"), await create("fix"), await create("other")];
  expect((await api("GET", "~/sessions/fix")).body.id).toBe(second);
  expect((await api("GET", "~/events?session=fix&follow=false")).text).toContain(second);
  expect(await api("GET", "~/sessions/fix/turns/none")).toMatchObject({ message: expect.stringContaining("no turn") });
  expect(await api("DELETE", "~/sessions/fix")).toMatchObject({
    code: "conflict",
    message: expect.stringContaining(first),
  });
  expect((await api("DELETE", "~/sessions/other")).status).toBe(204);
  expect((await api("GET", "~/sessions/other")).code).toBe("not_found");

  await create(first);
  expect((await api("GET", `~/sessions/${first}`)).body.name).toBe("fix");
});

test("a checkpoint is found by its name, and says what a fork of it would reach", async () => {
  const { api, owner, id } = await setUp();
  const egress = { allow: ["docs.test"] };
  const checkpoint = { id: randomId(), sandbox: id, name: "before", metadata: {} };
  await registryOf(env, owner).checkpoints.add(checkpoint, { id: randomId() }, { egress });
  expect((await api("GET", "/v1/checkpoints/before")).body).toEqual({ ...checkpoint, egress });
  // It has no records in the bucket, so a rollback gets only as far as finding it.
  expect((await api("POST", "~/rollback", { checkpoint: "before" })).message).toContain(checkpoint.id);
  expect((await api("POST", "~/rollback", { checkpoint: "after" })).code).toBe("not_found");
});

test("a name that is too long is refused in plain words", async () => {
  const { api } = await setUp();
  expect((await api("PATCH", "~", { name: "x".repeat(1000) })).message).toMatch(
    /^name: may have at most \d+ characters$/,
  );
});

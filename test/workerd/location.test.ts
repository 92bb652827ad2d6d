import { createExecutionContext } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import worker from "../../src/index.ts";
import { randomId } from "../../src/protocol/ids.ts";
import { call, newToken, sleepingSandbox } from "./support/api.ts";

/** The options with which a creation first reaches its sandbox's object. The local runtime ignores them. */
async function placementOfCreation(token) {
  const seen = [];
  const SANDBOXES = {
    getByName(name, options) {
      seen.push(options);
      return env.SANDBOXES.getByName(name, options);
    },
  };
  const headers = { authorization: `Bearer ${token}` };
  // With no containers here, naming an image ends the creation early.
  const request = new Request("http://paddock.test/v1/sandboxes", { method: "POST", headers, body: '{"image":"x"}' });
  await worker.fetch(request, { ...env, SANDBOXES }, createExecutionContext());
  return seen[0];
}

test("an owner's location places its new sandboxes, and no one else's, until it is cleared", async () => {
  const [{ token }, other] = await Promise.all([1, 2].map(() => newToken({ owner: randomId() })));
  expect((await call(token, "PUT", "/v1/location", { location: "weur" })).body).toEqual({ location: "weur" });
  expect((await call(token, "GET", "/v1/me")).body.location).toBe("weur");
  expect(await placementOfCreation(token)).toEqual({ locationHint: "weur" });
  expect(await placementOfCreation(other.token)).toEqual({});

  await call(token, "PUT", "/v1/location", { location: null });
  expect(await placementOfCreation(token)).toEqual({});
});

test("an unknown location is refused with the choices, and a lesser token cannot set one", async () => {
  const owner = randomId();
  const { id } = await sleepingSandbox(owner);
  const set = async (reach, location) =>
    call((await newToken({ owner, ...reach })).token, "PUT", "/v1/location", { location });
  expect(await set({}, "europe")).toMatchObject({ code: "invalid_argument", message: expect.stringContaining("weur") });
  for (const reach of [{ readOnly: true }, { sandbox: id }]) expect((await set(reach, "weur")).code).toBe("forbidden");
});

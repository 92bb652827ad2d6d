import { runInDurableObject } from "cloudflare:test";
import { env, exports } from "cloudflare:workers";
import { describe, expect, test } from "vitest";
import worker from "../../src/index.ts";
import { paddockUseCases, sandboxUseCases } from "../../src/operations/index.ts";
import { ADMIN, call, newToken, sleepingSandbox } from "./support/api.ts";

const requests = (useCases, prefix) =>
  Object.values(useCases).map(({ name, route }) => ({
    name,
    path: route.path,
    send: (token) => call(token, route.method, `${prefix}${route.path.replaceAll(/\{\w+\}/g, "x")}`),
  }));
const everyRequest = (sandbox) => [
  ...requests(paddockUseCases, ""),
  ...requests(sandboxUseCases, `/v1/sandboxes/${sandbox}`),
];

describe("getting in", () => {
  test("no route under /v1 answers without a token, or with a forged one", async () => {
    const { token } = await newToken({ owner: "acme" });
    for (const { name, send } of everyRequest("x")) {
      for (const bad of [undefined, "nonsense", token.replace("YWNtZQ", "ZXZpbA")])
        expect((await send(bad)).status, name).toBe(401);
    }
    expect((await call(undefined, "GET", "/healthz")).status).toBe(200);
  });

  test("with no admin token configured, nobody gets in", async () => {
    const { token } = await newToken({ owner: "acme" });
    for (const unset of [undefined, ""]) {
      for (const given of [token, "undefined", ""]) {
        const request = new Request("http://paddock.test/v1/me", { headers: { authorization: `Bearer ${given}` } });
        expect((await worker.fetch(request, { ...env, PADDOCK_ADMIN_TOKEN: unset }, { exports })).status).toBe(401);
      }
    }
  });

  test("a service binding acts as the owner in its props, and as no one without them", async () => {
    expect(await exports.Paddock({ props: { owner: "acme" } }).whoAmI()).toMatchObject({ owner: "acme", admin: false });
    expect((await exports.Paddock({ props: {} }).fetch("http://paddock.test/v1/me")).status).toBe(401);
  });
});

describe("tokens", () => {
  test("a token is stored only as a hash, even when its creation can be replayed", async () => {
    const headers = { "idempotency-key": "k", "paddock-owner": "hashed" };
    const { token } = (await call(ADMIN, "POST", "/v1/tokens", {}, headers)).body;
    const stored = await runInDurableObject(env.REGISTRIES.getByName("hashed"), (_, { storage }) =>
      JSON.stringify(["tokens", "idempotency_keys"].map((table) => storage.sql.exec(`SELECT * FROM ${table}`).one())),
    );
    expect(stored).not.toContain(token.split(".")[2]);
    expect((await call(token, "GET", "/v1/tokens")).text).not.toContain(token);
  });

  test("revoking a token ends it, and those that were made with it", async () => {
    const parent = await newToken({ owner: "acme" });
    const child = (await call(parent.token, "POST", "/v1/tokens", {})).body;
    expect((await call(child.token, "GET", "/v1/me")).body).toMatchObject({ owner: "acme", admin: false });
    expect((await call(ADMIN, "DELETE", `/v1/tokens/${parent.id}`)).status).toBe(204);
    for (const { token } of [parent, child]) expect((await call(token, "GET", "/v1/me")).status).toBe(401);
  });

  test("a request held open past its token's revocation makes no token", async () => {
    const parent = await newToken({ owner: "acme" });
    const { readable: body, writable } = new IdentityTransformStream();
    const headers = { authorization: `Bearer ${parent.token}` };
    const held = exports.default.fetch("http://paddock.test/v1/tokens", { method: "POST", headers, body });
    const writer = writable.getWriter();
    await writer.write(new TextEncoder().encode("{}"));
    await call(ADMIN, "DELETE", `/v1/tokens/${parent.id}`);
    await writer.close();
    expect((await held).status).toBe(401);
  });

  test("a token expires, and cannot make one that outlives it", async () => {
    const brief = await newToken({ owner: "acme", expiresInMs: 1 });
    await expect.poll(async () => (await call(brief.token, "GET", "/v1/me")).status).toBe(401);
    const parent = await newToken({ owner: "acme", expiresInMs: 600_000 });
    expect((await call(parent.token, "POST", "/v1/tokens", {})).body.expiresAt).toBe(parent.expiresAt);
  });

  test("a read-only token is refused by every route that is not a GET", async () => {
    const { id } = await sleepingSandbox("reader");
    const { token } = await newToken({ owner: "reader", readOnly: true });
    const changing = Object.values({ ...paddockUseCases, ...sandboxUseCases }).filter(
      ({ route }) => route.method !== "GET",
    );
    for (const { name, send } of everyRequest(id)) {
      if (changing.some((each) => each.name === name)) expect((await send(token)).code, name).toBe("forbidden");
    }
    expect((await call(token, "GET", `/v1/sandboxes/${id}`)).status).toBe(200);
  });

  test("a token for one sandbox reaches no other and nothing of its owner's, and goes with it", async () => {
    const [mine, other] = await Promise.all([sleepingSandbox("scoped", "mine"), sleepingSandbox("scoped")]);
    const { token } = await newToken({ owner: "scoped", sandbox: "mine" });
    expect((await call(token, "GET", "/v1/sandboxes/mine")).body.id).toBe(mine.id);
    // `tasks.test.ts` tries those of a task, with tasks that exist.
    const others = everyRequest(other.id).filter(
      ({ name, path }) => name !== "whoAmI" && !path.startsWith("/v1/tasks/"),
    );
    for (const { name, send } of others) {
      expect(["forbidden", "not_found"], name).toContain((await send(token)).code);
    }
    expect((await call(token, "PATCH", "/v1/sandboxes/mine", { egress: { allow: ["*"] } })).code).toBe("forbidden");
    await mine.features.existence.destroy();
    expect((await call(token, "GET", "/v1/me")).status).toBe(401);
  });
});

describe("owners", () => {
  test("another owner's sandbox is not found by any route, by id or by name", async () => {
    const theirs = await sleepingSandbox("victim", "site");
    const { token } = await newToken({ owner: "neighbour" });
    for (const reference of [theirs.id, "site"]) {
      for (const { name, send } of requests(sandboxUseCases, `/v1/sandboxes/${reference}`)) {
        expect((await send(token)).code, name).toBe("not_found");
      }
    }
    expect((await call(token, "GET", "/v1/sandboxes")).body).toEqual({ items: [] });
  });

  test("only the admin token acts for another owner", async () => {
    const theirs = await newToken({ owner: "victim" });
    const { token } = await newToken({ owner: "neighbour" });
    expect((await call(token, "POST", "/v1/tokens", { owner: "victim" })).code).toBe("forbidden");
    expect((await call(token, "GET", "/v1/me", undefined, { "paddock-owner": "victim" })).code).toBe("forbidden");
    expect((await call(token, "PUT", "/v1/owners/neighbour/quota", { running: 999 })).code).toBe("forbidden");
    expect((await call(token, "DELETE", `/v1/tokens/${theirs.id}`)).code).toBe("not_found");
    expect((await call(ADMIN, "GET", "/v1/me")).body.owner).toBe("default");
  });
});

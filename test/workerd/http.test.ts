import { runDurableObjectAlarm, runInDurableObject } from "cloudflare:test";
import { env, exports } from "cloudflare:workers";
import { describe, expect, test } from "vitest";
import worker from "../../src/index.ts";
import { paddockUseCases, sandboxUseCases } from "../../src/operations/index.ts";
import { limits } from "../../src/protocol/limits/index.ts";
import { ADMIN, call, newToken, sleepingSandbox } from "./support/api.ts";

describe("bad input names its cause", () => {
  test.each([
    ['{"nmae": "x"}', "invalid_argument", /nmae/],
    ['{"idleTimeoutMs": 10}', "invalid_argument", /idleTimeoutMs.*5000/],
    ['{"cwd": "../etc"}', "invalid_argument", /cwd.*workspace/],
    ['{"env": {"A B": "1"}}', "invalid_env", /env\.A B/],
    ['{"name": "secret', "invalid_argument", /^The body is not valid JSON( at [\w ()]+)?\.$/],
    ["[]", "invalid_argument", /JSON object/],
    [`{"labels": ${"[".repeat(100)}${"]".repeat(100)}}`, "too_large", /nests/],
    [JSON.stringify({ env: { A: "x".repeat(limits.envBytes) } }), "too_large", /env/],
    [JSON.stringify({ name: "x".repeat(limits.nameChars + 1) }), "invalid_argument", /name/],
    [" ".repeat(limits.requestBytes + 1), "too_large", /limit/],
  ])("%#", async (body, code, message) => {
    expect(await call(ADMIN, "POST", "/v1/sandboxes", body)).toMatchObject({
      code,
      message: expect.stringMatching(message),
    });
  });

  test("in a query too", async () => {
    expect((await call(ADMIN, "GET", "/v1/sandboxes?limit=many")).message).toMatch(/^limit/);
    expect((await call(ADMIN, "GET", "/v1/sandboxes?colour=red")).message).toMatch(/colour/);
    expect((await call(ADMIN, "GET", "/v1/sandboxes?cursor=zzz")).message).toMatch(/^cursor/);
  });
});

test("a body saved with a BOM and CRLF reads as a clean one", async () => {
  expect((await call(ADMIN, "POST", "/v1/tokens", '\ufeff{\r\n"owner": "bom"\r\n}\r\n')).body.owner).toBe("bom");
});

test("names are any text, case-sensitive and unique per owner", async () => {
  const { token } = await newToken({ owner: "names" });
  const names = ["acme/site", "Acme/site", "100% 'é' ?#", "%2F"];
  for (const name of names) {
    const { id } = await sleepingSandbox("names", name);
    expect((await call(token, "GET", `/v1/sandboxes/${encodeURIComponent(name)}`)).body).toMatchObject({ id, name });
  }
  expect((await call(token, "POST", "/v1/sandboxes", { name: "acme/site" })).code).toBe("conflict");
  expect((await call(token, "PATCH", "/v1/sandboxes/%252F", { name: "acme/site" })).code).toBe("conflict");
  expect((await call(token, "PATCH", "/v1/sandboxes/%252F", { name: "renamed" })).body.name).toBe("renamed");
  expect((await call(token, "DELETE", "/v1/sandboxes/renamed")).status).toBe(204);
  expect((await call(token, "GET", "/v1/sandboxes/renamed")).code).toBe("not_found");
});

test("a list's pages hold each item once, newest first", async () => {
  const { token } = await newToken({ owner: "pages" });
  for (const name of "abcde") await sleepingSandbox("pages", name);
  const pages = [];
  for (let cursor = ""; cursor !== undefined; ) {
    const { body } = await call(token, "GET", `/v1/sandboxes?limit=2${cursor && `&cursor=${cursor}`}`);
    pages.push(body.items.map(({ name }) => name).join(""));
    cursor = body.cursor;
  }
  expect(pages).toEqual(["ed", "cb", "a"]);
});

test("a creation that fails leaves no sandbox behind", async () => {
  const { token } = await newToken({ owner: "failing" });
  expect(await call(token, "POST", "/v1/sandboxes", {})).toMatchObject({
    status: 503,
    message: expect.stringContaining("no containers"),
  });
  expect((await call(token, "GET", "/v1/sandboxes")).body.items).toEqual([]);
  expect((await env.BACKUPS.list({ prefix: "saves/" })).objects).toEqual([]);
});

test("a call waits for a sandbox that is being created, and one whose creator died is removed", async () => {
  const { token } = await newToken({ owner: "halfway" });
  const { id } = await sleepingSandbox("halfway", "half-made");
  await runInDurableObject(
    env.REGISTRIES.getByName("halfway"),
    (_, { storage }) => void storage.sql.exec("UPDATE sandboxes SET ready = 0"),
  );
  const waiting = call(token, "GET", "/v1/sandboxes/half-made");
  expect(await Promise.race([waiting, scheduler.wait(300)])).toBeUndefined();

  const object = env.SANDBOXES.getByName(id);
  await runInDurableObject(object, (_, { storage }) => void storage.sql.exec("UPDATE cf_agents_jobs SET time = 0"));
  await runDurableObjectAlarm(object);
  expect((await waiting).code).toBe("not_found");
});

test("calls with one Idempotency-Key create one thing, even at once, and another request may not reuse it", async () => {
  const create = (body) => call(ADMIN, "POST", "/v1/tokens", body, { "idempotency-key": "once" });
  const replies = await Promise.all([1, 2, 3].map(() => create({ owner: "idempotent-tokens" })));
  expect(new Set(replies.map(({ status, text }) => `${status} ${text}`)).size).toBe(1);
  expect((await call(ADMIN, "GET", "/v1/tokens?owner=idempotent-tokens")).body.items).toHaveLength(1);
  expect((await create({ owner: "other" })).code).toBe("conflict");
});

test("a call whose reply cannot be kept succeeds, and a repeat does not do the work again", async () => {
  const { id } = await sleepingSandbox("unsealed");
  const headers = { authorization: `Bearer ${ADMIN}`, "paddock-owner": "unsealed", "idempotency-key": "once" };
  const sessions = `/v1/sandboxes/${id}/sessions`;
  const create = () => {
    const request = new Request(`http://paddock.test${sessions}`, {
      method: "POST",
      headers,
      body: '{"agent": "claude"}',
    });
    return worker.fetch(request, { ...env, PADDOCK_SECRET_KEY: undefined }, { exports });
  };
  expect((await create()).status).toBe(201);
  expect((await (await create()).json()).error).toEqual({
    code: "conflict",
    message: expect.stringContaining("succeeded"),
  });
  expect((await call(ADMIN, "GET", sessions, undefined, headers)).body.items).toHaveLength(1);
});

test("the OpenAPI document needs no token and describes every use case", async () => {
  const { paths } = (await call(undefined, "GET", "/openapi.json")).body;
  const described = Object.values(paths).flatMap((methods) =>
    Object.values(methods).map(({ operationId }) => operationId),
  );
  const ofOwner = Object.keys(paddockUseCases).map((name) => (name === "listTasks" ? "listAllTasks" : name));
  expect(described.sort()).toEqual([...ofOwner, ...Object.keys(sandboxUseCases)].sort());
  expect(new Set(described).size).toBe(described.length);
  expect(
    paths["/v1/sandboxes/{sandbox}/exec"].post.requestBody.content["application/json"].schema.properties,
  ).toHaveProperty("argv");
});

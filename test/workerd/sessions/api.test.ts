import { describe, expect, test } from "vitest";
import { randomId } from "../../../src/protocol/ids.ts";
import { limits } from "../../../src/protocol/limits/index.ts";
import { call, newToken, sleepingSandbox } from "../support/api.ts";

/** A sandbox with no container and no provider key, and one session in it. */
async function setUp(agent = "claude") {
  const owner = randomId();
  const [{ token }, { id, features }] = [await newToken({ owner }), await sleepingSandbox(owner)];
  const api = (method, path, body, headers) => call(token, method, `/v1/sandboxes/${id}${path}`, body, headers);
  const created = await api("POST", "/sessions", { agent });
  return { api, features, created, session: `/sessions/${created.body.id}` };
}

test.each([
  ["claude", "ANTHROPIC_API_KEY"],
  ["codex", "OPENAI_API_KEY"],
])("with no key, a %s turn fails without a container and names %s", async (agent, secret) => {
  const { api, session } = await setUp(agent);
  const naming = expect.stringContaining(secret);
  expect(await api("POST", `${session}/turns`, { prompt: "Hello.", wait: true })).toMatchObject({
    status: 200,
    body: { status: "failed", code: "missing_credential", reason: naming },
  });
  expect((await api("GET", "")).body.state).toBe("sleeping");
  const { items } = (await api("GET", "/agents")).body;
  expect(items.find((each) => each.agent === agent)).toMatchObject({ hasCredential: false, advice: naming });
});

test("what an agent cannot do is refused before its sandbox wakes, and so is an agent that is not there", async () => {
  const { api, session } = await setUp("gemini");
  expect((await api("POST", `${session}/turns`, { prompt: "Hello.", whenBusy: "steer" })).code).toBe("unsupported");
  expect((await api("PATCH", session, { mcpServers: { db: { command: "db" } } })).code).toBe("unsupported");
  expect((await api("POST", "/sessions", { agent: "other" })).code).toBe("invalid_argument");
  expect((await api("GET", `${session}/turns`)).body.items).toEqual([]);
});

test("a session is created, changed, forked, listed and deleted", async () => {
  const { api, created, session } = await setUp();
  const defaults = { cwd: "/workspace", mode: "build", approvals: "never", status: "idle" };
  expect(created).toMatchObject({ status: 201, body: defaults });
  await api("PATCH", session, { name: "mine", cwd: "app/", model: "opus", effort: "low" });
  const changed = (await api("PATCH", session, { model: null })).body;
  expect(changed).toEqual({ ...created.body, name: "mine", cwd: "/workspace/app", effort: "low" });

  const fork = (await api("POST", `${session}/fork`, { mode: "plan" })).body;
  expect(fork).toMatchObject({ forkedFrom: changed.id, cwd: "/workspace/app", mode: "plan" });
  expect((await api("DELETE", session)).status).toBe(204);
  expect((await api("GET", "/sessions")).body.items).toEqual([fork]);
  for (const path of ["", "/turns", "/turns/x", "/transcript", "/requests", "/models", "/tasks"])
    expect((await api("GET", session + path)).code, path).toBe("not_found");
});

test("an Idempotency-Key gives the same turn again, and is refused with another prompt", async () => {
  const { api, session } = await setUp();
  const submit = (body) => api("POST", `${session}/turns`, body, { "idempotency-key": "k" });
  const first = await submit({ prompt: "One." });
  expect(first.status).toBe(202);
  expect((await submit({ prompt: "One.", wait: true })).body.id).toBe(first.body.id);
  expect((await submit({ prompt: "Two." })).code).toBe("conflict");
  expect((await api("GET", `${session}/turns`)).body.items).toHaveLength(1);
});

describe("bad input is refused by name", () => {
  const image = (data) => ({ mediaType: "image/jpeg", data: `/9j/${data}` });
  const object = (properties) => ({ type: "object", properties });
  const long = "x".repeat(limits.sessionSettingBytes);

  test.each([
    [{ prompt: " \n" }, "invalid_argument", /prompt.*empty/],
    [{ prompt: "x".repeat(limits.promptBytes) }, "too_large", /prompt/],
    [{ images: [image("not base64")] }, "invalid_argument", /images\.0\.data/],
    [{ images: Array(limits.promptImages + 1).fill(image("AAAA")) }, "invalid_argument", /images/],
    [{ images: [image("A".repeat(limits.promptImageBytes + 4))] }, "too_large", /images/],
    [{ images: [{ ...image(""), mediaType: "image/png" }] }, "invalid_argument", /images\.0.*mediaType/],
    [{ timeoutMs: limits.turnMs + 1 }, "invalid_argument", /timeoutMs/],
    [{ effort: "minimal" }, "unsupported", /Claude Code has no "minimal"/],
    [{ schema: "poem" }, "invalid_argument", /schema.*"plan"/],
    [{ schema: { type: "array" } }, "invalid_argument", /schema.*"object"/],
    [{ schema: object({ a: { $ref: "#/$defs/none" } }) }, "invalid_argument", /\$defs\/none/],
    [{ schema: object({ a: { pattern: "(" } }) }, "invalid_argument", /schema.*regular expression/],
    [{ schema: object({ a: { type: "text" } }) }, "invalid_argument", /schema.*text/],
    [{ schema: object({ a: { description: long } }) }, "too_large", /schema/],
    [{ whenBusy: "steer", mode: "plan" }, "invalid_argument", /mode.*steers/],
  ])("in a turn: %#", async (body, code, message) => {
    const { api, session } = await setUp();
    const refusal = await api("POST", `${session}/turns`, { prompt: "Hello.", ...body });
    expect(refusal).toMatchObject({ code, message: expect.stringMatching(message) });
    expect((await api("GET", `${session}/turns`)).body.items).toEqual([]);
  });

  test.each([
    [{ agent: "other" }, "invalid_argument", /agent.*claude/],
    [{ cwd: "../etc" }, "invalid_argument", /cwd/],
    [{ instructions: long }, "too_large", /instructions/],
    [{ mcpServers: { "a b": { command: "x" } } }, "invalid_argument", /mcpServers/],
    [{ mcpServers: { a: { command: long } } }, "too_large", /mcpServers/],
  ])("in a session: %#", async (body, code, message) => {
    const refusal = await (await setUp()).api("POST", "/sessions", { agent: "claude", ...body });
    expect(refusal).toMatchObject({ code, message: expect.stringMatching(message) });
  });
});

test("images of the largest size are taken", async () => {
  const { api, session } = await setUp();
  const images = [{ mediaType: "image/jpeg", data: "/9j/".repeat(limits.promptImageBytes / 4) }];
  expect((await api("POST", `${session}/turns`, { prompt: "Look.", images, wait: true })).body.code).toBe(
    "missing_credential",
  );
});

test("a sandbox has only so many sessions", async () => {
  const { api, features } = await setUp();
  for (let count = 1; count < limits.sessions; count++) await features.sessions.create({ agent: "codex" });
  expect((await api("POST", "/sessions", { agent: "codex" })).code).toBe("limit_exceeded");
});

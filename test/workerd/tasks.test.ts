import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { taskRoutes } from "../../src/protocol/api/tasks.ts";
import { ADMIN, call, newToken, sleepingSandbox } from "./support/api.ts";

async function ownerWithKeys(owner, providers) {
  const { token } = await newToken({ owner });
  for (const name of providers) {
    const credential = { value: "made-up-key", header: "x-api-key" };
    const rule = { hosts: [`api.${name}.com`], upstream: "https://model.test", credential };
    await call(ADMIN, "PUT", `/v1/egress-rules/${name}`, rule, { "paddock-owner": owner });
  }
  return token;
}

const token = await ownerWithKeys("tasker", ["openai"]);

test.for([
  [{ prompt: " \r\n" }, "invalid_argument", "prompt"],
  [{ agent: "clippy" }, "invalid_argument", "agent"],
  [{ agent: "claude" }, "missing_credential", "Claude Code has no key"],
  [{ tries: [{}, { agent: "claude" }] }, "missing_credential", "Claude Code has no key"],
  [{ tries: 0 }, "invalid_argument", "tries"],
  [{ check: { command: " " } }, "invalid_argument", "check.command"],
  [{ check: { command: "true", retries: 1 } }, "invalid_argument", "retries"],
  [{ deliver: "pull_request" }, "invalid_argument", "needs a repository"],
  [{ repo: { url: "acme/site" }, from: "x" }, "invalid_argument", "one of repo, from"],
  [{ repo: { url: "https://user:token@git.test/a/b" } }, "invalid_argument", "repo.url"],
  [{ repo: { url: "https://git.test/a/b" }, deliver: "pull_request" }, "invalid_argument", "only on GitHub"],
  [{ from: "missing" }, "not_found", "missing"],
  [{ sandbox: "missing" }, "not_found", "missing"],
  [{ egress: { rules: ["openai", "nope"] } }, "invalid_argument", "nope"],
  [{ env: { OPENAI_API_KEY: "made-up" } }, "invalid_argument", "OPENAI_API_KEY"],
])("%j is refused at creation, and leaves no task", async ([fields, code, cause]) => {
  const { body } = await call(token, "POST", "/v1/tasks", { prompt: "Fix it.", ...fields });
  expect(body.error).toMatchObject({ code, message: expect.stringContaining(cause) });
  expect((await call(token, "GET", "/v1/tasks")).body.items).toEqual([]);
});

test("a task is made once for a key, takes the agent that has a key, and is its owner's alone", async () => {
  const own = await ownerWithKeys("keyed", ["openai"]);
  const create = () =>
    call(own, "POST", "/v1/tasks", { prompt: "Fix it.\nThe details." }, { "idempotency-key": "once" });
  const [first, second] = [await create(), await create()];
  expect([first.status, second.body.id]).toEqual([202, first.body.id]);
  expect(first.body).toMatchObject({
    status: "queued",
    title: "Fix it.",
    tries: [{ agent: "codex" }],
    usage: { tokens: 0 },
  });
  expect(first.body.budget.tokens).toBeGreaterThan(0);

  const path = `/v1/tasks/${first.body.id}`;
  for (const [method, rest] of [
    ["GET", ""],
    ["GET", "/diff"],
    ["GET", "/events"],
    ["POST", "/cancel"],
    ["DELETE", ""],
  ])
    expect((await call(token, method, path + rest)).status, rest).toBe(404);
  expect((await call(own, "GET", `${path}/diff?try=3`)).body.error.message).toContain("0 to 0");
  expect((await call(own, "DELETE", path)).status).toBe(204);
  expect((await call(own, "GET", path)).status).toBe(404);
});

test("a name belongs to one task at a time, and a task at work keeps its check", async () => {
  const own = await ownerWithKeys("namer", ["openai"]);
  const create = () => call(own, "POST", "/v1/tasks", { prompt: "Fix it.", name: "site" });
  await call(ADMIN, "PUT", "/v1/owners/namer/quota", { running: 0 });
  const { id, labels } = (await create()).body;
  expect([labels, (await create()).code]).toEqual([{ "paddock/name": "site" }, "conflict"]);

  const change = async (fields) => (await call(own, "PATCH", `/v1/tasks/${id}`, fields)).body.error?.message;
  expect(await change({ check: { command: "true" } })).toContain("still at work");
  expect(await change({ deliver: "branch" })).toContain("no repository");
  await call(own, "DELETE", `/v1/tasks/${id}`);
});

test("a task takes files until it is started, with no room in the quota, and they go with it", async () => {
  const own = await ownerWithKeys("uploader", ["openai"]);
  await call(ADMIN, "PUT", "/v1/owners/uploader/quota", { running: 0 });
  const { id } = (await call(own, "POST", "/v1/tasks", { prompt: "Fix it.", upload: true })).body;
  const path = `/v1/tasks/${id}`;
  const send = async (query = "") => (await call(own, "PUT", `${path}/upload${query}`, { any: "bytes" })).status;
  const stored = async () => (await env.BACKUPS.list({ prefix: `tasks/1/${id}/` })).objects.length;
  expect([await send(), await send("?path=/etc")]).toEqual([204, 400]);
  expect((await call(own, "POST", `${path}/start`, {})).body.status).toBe("queued");
  expect([await send(), await stored()]).toEqual([409, 1]);
  await call(own, "DELETE", path);
  expect(await stored()).toBe(0);
});

test("a token for one sandbox reaches only the tasks that work in place there, and cannot have one checked", async () => {
  const own = await ownerWithKeys("placed", ["openai"]);
  await call(ADMIN, "PUT", "/v1/owners/placed/quota", { running: 0 });
  async function startIn(name, fields) {
    await sleepingSandbox("placed", name);
    const { token: narrow } = await newToken({ owner: "placed", sandbox: name });
    const session = (await call(narrow, "POST", `/v1/sandboxes/${name}/sessions`, {})).body.id;
    const { body } = await call(narrow, "POST", `/v1/sandboxes/${name}/tasks`, {
      prompt: "Fix it.",
      session,
      ...fields,
    });
    return { ...body, narrow };
  }
  const [mine, other] = [await startIn("mine"), await startIn("other")];
  const ordinary = (await call(own, "POST", "/v1/tasks", { prompt: "Fix it." })).body;
  expect((await startIn("checked", { check: { command: "true" } })).error.code).toBe("forbidden");

  for (const { method, path } of Object.values(taskRoutes).filter((route) => route.path.includes("{id}"))) {
    const valid = path.replace("{file}", "0".repeat(32)).replace(/artifact$/, "$&?path=x");
    const body = path.endsWith("/messages") ? { prompt: "More." } : undefined;
    for (const { id } of [other, ordinary]) {
      const { body: reply } = await call(mine.narrow, method, valid.replace("{id}", id).replace(/\{\w+\}/, "x"), body);
      expect(reply.error.message, path).toMatch(/There is no task|a token for its owner/);
    }
  }
  expect((await call(mine.narrow, "GET", `/v1/tasks/${mine.id}`)).body.sandbox).toBe(mine.sandbox);
  for (const { id } of [mine, other, ordinary]) await call(own, "DELETE", `/v1/tasks/${id}`);
  expect((await call(own, "GET", "/v1/sandboxes/mine")).status).toBe(200);
});

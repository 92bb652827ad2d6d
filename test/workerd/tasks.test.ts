import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { ADMIN, call, newToken } from "./support/api.ts";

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

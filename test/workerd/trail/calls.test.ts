import { exports } from "cloudflare:workers";
import { expect, test } from "vitest";
import { ADMIN, call, newToken, sleepingSandbox } from "../support/api.ts";

const trail = async (token, query = "") => (await call(token, "GET", `/v1/activity?${query}`)).body.items;

test("changes and refusals are on record with who, how and what, and reads and secrets are not", async () => {
  const owner = "recorded";
  const ada = await newToken({ owner, person: "ada@acme.test", name: "laptop", role: "admin" });
  const vic = await newToken({ owner, person: "vic@acme.test", role: "viewer" });
  const { id } = await sleepingSandbox(owner, "site");
  const rule = { hosts: ["git.test"], git: { branches: ["*"] }, credential: { header: "x-key", value: "SECRET-1" } };

  await call(ada.token, "PUT", "/v1/egress-rules/git", rule);
  await call(ada.token, "PATCH", "/v1/sandboxes/site", { budget: null, env: { KEY: "SECRET-2" } });
  await call(ada.token, "GET", "/v1/sandboxes/site");
  await call(ada.token, "GET", "/v1/sandboxes/missing");
  await call(ada.token, "POST", "/v1/sandboxes/site/exec", '{"command": SECRET-3');
  await call(ada.token, "DELETE", `/v1/tokens/${vic.token}`);
  using handle = await exports.Paddock({ props: { owner } }).sandbox("site");
  await handle.allowHosts({ hosts: ["a.test", "*"] });
  await call(vic.token, "POST", "/v1/sandboxes/site/exec", { command: "rm -rf /workspace", stdin: "SECRET-4" });
  const params = { name: "run_command", arguments: { sandbox: "site", command: "ls" } };
  const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  await call(vic.token, "POST", "/mcp", { jsonrpc: "2.0", id: 1, method: "tools/call", params }, headers);
  await call(vic.token, "GET", "/v1/snapshots");

  const entries = await trail(vic.token);
  const byAda = { person: "ada@acme.test", token: ada.id, tokenName: "laptop" };
  const byVic = { actor: { person: "vic@acme.test", token: vic.id }, outcome: "refused", code: "forbidden" };
  expect(entries.toReversed()).toMatchObject([
    { actor: { token: "admin" }, operation: "createToken", summary: expect.stringContaining("ada@acme.test") },
    { operation: "createToken", summary: expect.stringContaining("role viewer") },
    { actor: byAda, via: "http", outcome: "done", summary: "Set rule git for git.test; pushes to *; a new credential" },
    { sandbox: id, sandboxName: "site", summary: "Change the sandbox: budget none; env KEY" },
    { sandbox: id, operation: "exec", outcome: "refused", code: "invalid_argument" },
    { operation: "revokeToken", code: "not_found" },
    { sandbox: id, actor: { binding: true }, via: "rpc", summary: "Allow *, a.test" },
    { sandbox: id, ...byVic, summary: expect.stringMatching(/^Run rm -rf \/workspace\. This needs the role member/) },
    { sandbox: id, ...byVic, via: "mcp" },
    { operation: "listSnapshots", ...byVic },
  ]);
  expect(JSON.stringify(entries)).not.toMatch(/SECRET|pdk1/);

  const found = async (query) =>
    (await trail(ada.token, query)).map((entry) => entries.findIndex(({ id }) => id === entry.id));
  expect(await found("person=Vic@acme.test")).toEqual([0, 1, 2]);
  expect(await found("sandbox=site&outcome=done")).toEqual([3, 6]);
  expect(await found("via=rpc&via=mcp")).toEqual([1, 3]);
  expect(await found(`token=${ada.id}&operation=update&since=2020-01-01`)).toEqual([6]);
  expect(await found("until=2020-01-01T00:00:00%2B01:00")).toEqual([]);
  const { cursor } = (await call(ada.token, "GET", "/v1/activity?limit=8")).body;
  expect(await found(`cursor=${cursor}`)).toEqual([8, 9]);
  expect((await call(ada.token, "GET", "/v1/activity?since=yesterday")).message).toContain("since: must be a date");
  expect(await trail(ADMIN, `sandbox=${id}`)).toEqual([]);
});

test("an MCP call that is refused is on record once, whether or not it reached an operation", async () => {
  const { token } = await newToken({ owner: "tooled", role: "viewer" });
  const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  for (const [name, given] of [
    ["run_command", { sandbox: "site", SECRET: "ls" }],
    ["delegate_task", { prompt: "SECRET" }],
    ["read_file", {}],
    ["create_sandbox", {}],
  ]) {
    const params = { name, arguments: given };
    await call(token, "POST", "/mcp", { jsonrpc: "2.0", id: 1, method: "tools/call", params }, headers);
  }
  await call(token, "POST", "/mcp", {}, { ...headers, origin: "http://else.test" });

  const entries = await trail(token, "via=mcp&outcome=refused");
  expect(entries.toReversed().map(({ operation, code }) => `${operation} ${code}`)).toEqual([
    "run_command invalid_argument",
    "delegate_task invalid_argument",
    "createSandbox forbidden",
    "mcp forbidden",
  ]);
  expect(JSON.stringify(entries)).not.toContain("SECRET");
});

test("a task that a trigger starts records who asked, and the trail has no prompt", async () => {
  const owner = "triggered";
  const { token } = await newToken({ owner });
  const rule = { hosts: ["api.openai.com"], upstream: "https://model.test", credential: { header: "x", value: "k" } };
  await call(token, "PUT", "/v1/egress-rules/openai", rule);
  await call(ADMIN, "PUT", `/v1/owners/${owner}/quota`, { running: 0 });
  const actor = { automation: "mentions", person: "github:ada" };
  const paddock = exports.Paddock({ props: { owner, actor } });

  const { id, createdBy } = await paddock.createTask({ prompt: "SECRET-1", instructions: "SECRET-2" });
  const reviewer = { person: "github:bob" };
  await exports.Paddock({ props: { owner, actor: reviewer } }).followUpTask({ id, prompt: "SECRET-3" });
  await paddock.deleteTask({ id });

  expect(createdBy).toEqual(actor);
  const entries = await trail(token, `task=${id}&via=trigger`);
  expect(entries).toMatchObject([
    { operation: "deleteTask", actor },
    { operation: "followUpTask", actor: reviewer },
    { operation: "createTask", actor },
  ]);
  expect(JSON.stringify(await trail(token))).not.toContain("SECRET");
});

import { exports } from "cloudflare:workers";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { describe, expect, test } from "vitest";
import { limits } from "../../src/protocol/limits/index.ts";
import { ADMIN, call, newToken, sleepingSandbox } from "./support/api.ts";

const CHALLENGE =
  'Bearer realm="Paddock", resource_metadata="http://paddock.test/.well-known/oauth-protected-resource/mcp", scope="read work"';

async function connect(token, mode = "legacy") {
  const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
  await client.connect(
    new StreamableHTTPClientTransport(new URL("http://paddock.test/mcp"), {
      fetch: (url, { signal: _, ...init }) => exports.default.fetch(url, init),
      requestInit: { headers: { authorization: `Bearer ${token}` } },
    }),
  );
  return client;
}

async function errorOf(client, name, input) {
  const { isError, structuredContent } = await client.callTool({ name, arguments: input });
  expect(isError).toBe(true);
  return structuredContent.error;
}

test("/mcp needs a token, and refuses pages of other origins and oversized requests", async () => {
  const ping = { jsonrpc: "2.0", id: 1, method: "ping" };
  const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  const anonymous = await exports.default.fetch("http://paddock.test/mcp", { method: "POST", headers });
  expect([anonymous.status, anonymous.headers.get("www-authenticate")]).toEqual([401, CHALLENGE]);
  expect((await call(ADMIN, "POST", "/mcp", ping, headers)).status).toBe(200);
  expect((await call(ADMIN, "POST", "/mcp", ping, { ...headers, origin: "http://else.test" })).code).toBe("forbidden");
  expect((await call(ADMIN, "POST", "/mcp", " ".repeat(limits.requestBytes + 1), headers)).status).toBe(413);
});

describe.each(["legacy", "auto"])("with the %s handshake", (mode) => {
  test("each tool is described, with its input and whether it only reads", async () => {
    const { tools } = await (await connect(ADMIN, mode)).listTools();
    for (const { description, inputSchema } of tools) {
      expect(description.length).toBeGreaterThan(30);
      expect(inputSchema).toMatchObject({ type: "object", additionalProperties: false });
    }
    expect(tools.find(({ name }) => name === "run_command").inputSchema.required).toEqual(["sandbox", "command"]);
    expect(tools.filter(({ annotations }) => annotations.readOnlyHint).map(({ name }) => name)).toEqual([
      "list_sandboxes",
      "get_command",
      "read_file",
      "list_files",
      "search_files",
      "get_task",
      "list_tasks",
      "get_usage",
      "get_diff",
      "get_artifacts",
    ]);
  });

  test("bad input has the API's codes, and names the field", async () => {
    const client = await connect(ADMIN, mode);
    const tooLong = { sandbox: "a", session: "b", turn: "c", waitMs: limits.toolWaitMs + 1 };
    for (const [name, input, code, field] of [
      ["run_command", { sandbox: "a", comand: "ls" }, "invalid_argument", "comand"],
      ["run_command", { sandbox: "a", command: "ls", env: { "A B": "" } }, "invalid_env", "A B"],
      ["run_command", { sandbox: "a", command: "x".repeat(limits.commandBytes + 1) }, "too_large", "command"],
      ["create_sandbox", { ref: "main" }, "invalid_argument", "ref"],
      ["delegate_task", { prompt: "Do it" }, "invalid_argument", "sandbox, repo or task"],
      ["delegate_task", { prompt: "Do it", task: "a", tries: 2 }, "invalid_argument", "tries"],
      ["delegate_task", { prompt: "Do it", repo: "a/b", session: "c" }, "invalid_argument", "session"],
      ["delegate_task", { prompt: "Do it", repo: "a/b", check: { command: "" } }, "invalid_argument", "check.command"],
      ["get_task", { sandbox: "a" }, "invalid_argument", "session and turn"],
      ["get_diff", { task: "a", base: "main" }, "invalid_argument", "base"],
      ["get_task", tooLong, "invalid_argument", "waitMs"],
    ]) {
      expect(await errorOf(client, name, input)).toEqual({ code, message: expect.stringContaining(field) });
    }
  });
});

test("a token reaches as much as it does over HTTP", async () => {
  const [mine, other] = [await sleepingSandbox("tools"), await sleepingSandbox("tools")];
  const as = async (request) => connect((await newToken(request)).token);
  const run = (client, { id }) => errorOf(client, "run_command", { sandbox: id, command: "true" });

  expect((await run(await as({ owner: "stranger" }), mine)).code).toBe("not_found");
  expect((await run(await as({ owner: "tools", readOnly: true }), mine)).code).toBe("forbidden");

  const confined = await as({ owner: "tools", sandbox: mine.id });
  expect((await run(confined, other)).code).toBe("not_found");
  expect((await errorOf(confined, "create_sandbox", {})).code).toBe("forbidden");
  expect((await confined.callTool({ name: "list_sandboxes" })).structuredContent.items).toMatchObject([
    { id: mine.id },
  ]);
});

test("allow_hosts adds and removes hosts, and leaves the others", async () => {
  const { id } = await sleepingSandbox("default");
  const client = await connect(ADMIN);
  const change = async (input) =>
    (await client.callTool({ name: "allow_hosts", arguments: { sandbox: id, ...input } })).structuredContent;
  await change({ hosts: ["a.test", "b.test"] });
  expect(await change({ hosts: ["a.test"], remove: true })).toEqual({ allow: ["b.test"] });
});

test("a delegated repository is a task like any other, which can be waited for, changed and cancelled", async () => {
  const rule = {
    hosts: ["api.openai.com"],
    upstream: "https://model.test",
    credential: { value: "made-up-key", header: "x-api-key" },
  };
  await call(ADMIN, "PUT", "/v1/egress-rules/openai", rule, { "paddock-owner": "delegator" });
  await call(ADMIN, "PUT", "/v1/owners/delegator/quota", { running: 0 });
  const { token } = await newToken({ owner: "delegator" });
  const client = await connect(token);
  const data = async (name, input) => (await client.callTool({ name, arguments: input })).structuredContent;

  const settings = { check: { command: "npm test" }, budget: { tokens: 5 }, deliver: "branch" };
  const fields = { prompt: "Fix it.", repo: "https://git.test/a/b", tries: 2, allowHosts: ["a.test"], ...settings };
  const { task, status } = await data("delegate_task", { ...fields, waitMs: 1 });
  expect(status).toBe("queued");
  await data("update_task", { task, allowHosts: ["b.test"], waitMs: 0 });
  await data("delegate_task", { task, prompt: "And more.", waitMs: 0 });
  expect((await call(token, "GET", `/v1/tasks/${task}`)).body).toMatchObject({
    ...settings,
    tries: [{ agent: "codex" }, { agent: "codex" }],
    egress: { allow: ["a.test", "b.test"] },
    queuedMessages: [{ prompt: "And more." }],
  });
  expect(await data("list_tasks", {})).toMatchObject({ items: [{ task, title: "Fix it." }] });
  expect(await data("cancel_task", { task })).toMatchObject({ task, status: "cancelled" });
  await call(token, "DELETE", `/v1/tasks/${task}`);
});

import { exports } from "cloudflare:workers";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { describe, expect, test } from "vitest";
import { limits } from "../../src/protocol/limits/index.ts";
import { ADMIN, call, newToken, sleepingSandbox } from "./support/api.ts";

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
  expect([anonymous.status, anonymous.headers.get("www-authenticate")]).toEqual([401, 'Bearer realm="Paddock"']);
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
      "get_diff",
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

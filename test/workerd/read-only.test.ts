import { exports } from "cloudflare:workers";
import { expect, test } from "vitest";
import { toRequest } from "../../src/client/request.ts";
import { paddockUseCases, sandboxUseCases } from "../../src/operations/index.ts";
import { randomId } from "../../src/protocol/ids.ts";
import { outlineOf } from "../../src/protocol/route.ts";
import { DIFF_FILE, schemaOf, smallest } from "../e2e/support/inputs.ts";
import { call, newToken, sleepingSandbox } from "./support/api.ts";

const SECRET = "made-up-secret";
const MCP_SERVERS = {
  local: { command: "server", args: ["--key", SECRET], env: { SERVER_KEY: SECRET } },
  remote: { url: `https://${SECRET}@mcp.test/${SECRET}?key=${SECRET}`, headers: { "x-key": SECRET } },
};

/** A sleeping sandbox with the secret wherever a caller can put a variable or a header. */
async function setUp() {
  const owner = randomId();
  const [sandbox, { token }] = [await sleepingSandbox(owner), await newToken({ owner })];
  const write = async (method, path, body) =>
    (await call(token, method, `/v1/sandboxes/${sandbox.id}${path}`, body)).body;
  await call(token, "PUT", "/v1/egress-rules/hook", { hosts: ["hook.test"], upstream: `https://hooks.test/${SECRET}` });
  await write("PATCH", "", { env: { API_KEY: SECRET } });
  const { id: session } = await write("POST", "/sessions", { agent: "claude", mcpServers: MCP_SERVERS });
  const { id: turn } = await write("POST", `/sessions/${session}/turns`, { prompt: "Hello", wait: true });
  return { owner, sandbox, write, known: { session, turn, follow: false, file: DIFF_FILE } };
}

const callers = {
  token: async (owner) => {
    const headers = { authorization: `Bearer ${(await newToken({ owner, readOnly: true })).token}` };
    return (url, init) => exports.default.fetch(url, { ...init, headers: { ...init.headers, ...headers } });
  },
  binding: async (owner) => (url, init) => exports.Paddock({ props: { owner, readOnly: true } }).fetch(url, init),
};

test.for(Object.keys(callers))("no operation lets a read-only %s start a container or see a value", async (kind) => {
  const { owner, sandbox, known } = await setUp();
  const send = await callers[kind](owner);
  const tables = [
    [paddockUseCases, ""],
    [sandboxUseCases, `/v1/sandboxes/${sandbox.id}`],
  ];
  for (const [useCases, prefix] of tables) {
    for (const { name, route } of Object.values(useCases)) {
      const input = smallest(schemaOf(route), known);
      const { url, init } = toRequest(
        "http://localhost:8787",
        { ...outlineOf(route), path: prefix + route.path },
        input,
      );
      const reply = await send(url.href, init);
      const text = await reply.text();
      // A 400 would mean that the operation was not reached. There are no containers here, so a start gives 503.
      expect([200, 403, 404, 409, 422], `${name}: ${text}`).toContain(reply.status);
      expect(text, name).not.toContain(SECRET);
      expect((await sandbox.features.profile.summary()).state, name).toBe("sleeping");
    }
  }
});

test("a read-only caller sees the names, and is told why it cannot read a sleeping sandbox's files", async () => {
  const { owner, sandbox, write, known } = await setUp();
  const reader = await exports.Paddock({ props: { owner, readOnly: true } }).sandbox(sandbox.id);
  expect((await reader.get()).env).toEqual({ API_KEY: "[hidden]" });
  expect((await reader.getSession({ session: known.session })).mcpServers).toEqual({
    local: { command: "server", args: ["[hidden]", "[hidden]"], env: { SERVER_KEY: "[hidden]" } },
    remote: { url: "https://mcp.test", headers: { "x-key": "[hidden]" } },
  });
  expect((await write("GET", "")).env).toEqual({ API_KEY: SECRET });
  expect((await write("GET", `/sessions/${known.session}`)).mcpServers).toEqual(MCP_SERVERS);

  const { token } = await newToken({ owner, readOnly: true });
  expect(await call(token, "GET", `/v1/sandboxes/${sandbox.id}/files/list`)).toMatchObject({
    code: "forbidden",
    message: expect.stringMatching(/asleep.*a token that may write/),
  });
});

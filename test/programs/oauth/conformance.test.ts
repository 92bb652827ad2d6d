import { afterAll, expect, test } from "vitest";
import { run } from "../../../scripts/local/shell.ts";
import { startUpstream } from "../../../scripts/mocks/upstream.ts";
import { startWorker } from "../support/worker.ts";

// The suite's other server scenarios call the tools of its own example server, test features that Paddock does not
// offer (sessions, prompts, resources, logging, completion, sampling, elicitation), or are for servers with no token.
const SCENARIOS = ["server-initialize", "ping", "tools-list"];

const { url, token } = await startWorker();

// The suite can send no token, so this adds one.
const proxy = await startUpstream(async ({ method, headers, body }, response) => {
  const own = Object.entries(headers).filter(([name]) => /^(accept|content-type|mcp-.*)$/.test(name));
  const reply = await fetch(`${url}/mcp`, {
    method,
    headers: [...own, ["authorization", `Bearer ${token}`]],
    body: method === "POST" ? body : undefined,
  });
  response.writeHead(reply.status, { "content-type": reply.headers.get("content-type") ?? "text/plain" });
  response.end(await reply.text());
});
afterAll(proxy.close);

test.for(SCENARIOS)("/mcp passes the official conformance scenario %s", async (scenario) => {
  const output = await run(["node_modules/.bin/conformance", "server", "--url", proxy.url, "--scenario", scenario]);
  expect(output).toMatch(/Passed: 1\/1, 0 failed/);
});

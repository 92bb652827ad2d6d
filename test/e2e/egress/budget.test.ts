import { setTimeout as delay } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startUpstream } from "../../../scripts/mocks/upstream.ts";
import { limits } from "../../../src/protocol/limits/index.ts";
import { newOwner } from "../support/paddock.ts";

const paddock = newOwner();
const event = (data) => `data: ${JSON.stringify(data)}\n\n`;
const USAGE = { input_tokens: 100, output_tokens: 20 };
let held = Promise.withResolvers();
let model;
let sandbox;

/** A provider whose usual call uses 120 tokens. The request's body says how it answers. */
async function answer({ body }, response) {
  const how = String(body).replaceAll('"', "");
  if (how === "stream") {
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.write(event({ type: "message_start", message: { usage: { ...USAGE, output_tokens: 1 } } }));
    await held.promise;
    // Writing is what shows the Worker that its caller has gone.
    for (let pings = 0; pings < 5; pings++) await new Promise((sent) => setTimeout(sent, 20, response.write(":\n\n")));
    return response.end(event({ type: "message_delta", usage: USAGE }));
  }
  if (how === "failing") {
    const text = event({ type: "content_block_delta", delta: { type: "text_delta", text: "x".repeat(250_000) } });
    return response.writeHead(200, { "content-type": "text/event-stream" }).end(text + event({ type: "error" }));
  }
  if (how.length > 1000) {
    await delay(300);
    return response.end(JSON.stringify({ usage: { input_tokens: how.length / 4 } }));
  }
  if (how === "late") await held.promise;
  response.writeHead(200, { "content-type": "application/json", "content-encoding": "gzip" });
  response.end(gzipSync(JSON.stringify({ usage: USAGE })));
}

const tokens = async () => (await sandbox.get()).usage.tokens;
const ask = (how, flags = "") => `curl -sN ${flags} -d '"${how}"' https://api.anthropic.com/v1/messages`;

beforeAll(async () => {
  model = await startUpstream(answer);
  const credential = { value: "made-up-model-key", header: "authorization", scheme: "bearer" };
  const rule = (name, host, env) => ({ name, hosts: [host], upstream: model.url, credential: { ...credential, env } });
  await paddock.putEgressRule(rule("subscription", "api.anthropic.com", "CLAUDE_CODE_OAUTH_TOKEN"));
  await paddock.putEgressRule(rule("openai", "api.openai.com"));
  sandbox = await paddock.create({ egress: { rules: ["subscription", "openai"] } });
});

afterAll(() => model.close());

test("a new sandbox has the default budget", async () => {
  expect((await sandbox.get()).budget).toEqual({ tokens: limits.defaultBudgetTokens });
});

test("a reply is metered although it is compressed and not streamed", async () => {
  const reply = await sandbox.sh(ask("whole", "-H 'accept-encoding: zstd'"));
  expect(JSON.parse(reply)).toEqual({ usage: USAGE });
  expect(model.requests.at(-1).headers["accept-encoding"]).toBe("identity");
  expect((await sandbox.get()).usage).toMatchObject({ inputTokens: 100, outputTokens: 20, tokens: 120, usd: null });
  await expect.poll(async () => (await sandbox.audit()).items[0].usage).toEqual({ inputTokens: 100, outputTokens: 20 });
});

test.each(["stream", "late"])("a caller that hangs up on a %s reply is charged in full", async (how) => {
  const [before, calls] = [await tokens(), model.requests.length];
  held = Promise.withResolvers();
  await sandbox.sh(`${ask(how)} > /dev/null 2>&1 &`);
  await expect.poll(() => model.requests.length).toBe(calls + 1);
  if (how === "stream") await expect.poll(tokens).toBe(before + 101);
  await sandbox.sh("pkill -x curl; while pgrep -x curl; do sleep 0.05; done; sleep 0.2");
  held.resolve();
  await expect.poll(tokens).toBe(before + 120);
});

test("a stream that ends in an error is charged for the text before it", async () => {
  const before = await tokens();
  await sandbox.sh(`${ask("failing")} > /dev/null`);
  expect((await tokens()) - before).toBeGreaterThan(60_000);
});

test("large calls with chunked bodies, all at once, pass the budget by one call at most", async () => {
  const before = await tokens();
  await sandbox.update({ budget: { tokens: before + 1_000_000 } });
  await sandbox.sh(`printf '"%s"' "$(head -c 3000000 /dev/zero | tr '\\0' x)" > /tmp/body
    for _ in $(seq 12); do
      curl -s -H 'transfer-encoding: chunked' --data-binary @/tmp/body https://api.anthropic.com/v1/messages &
    done; wait`);
  expect((await tokens()) - before).toBe(2 * 750_000);
});

test("the count outlives the object, a spent budget refuses calls, and a raised one lets them go on", async () => {
  const used = await tokens();
  await sandbox.update({ budget: { tokens: used + 1 } });
  await sandbox.resetObject();
  const [allowed, refused] = (await sandbox.sh(`${ask("whole")}; echo; ${ask("whole")}`))
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(allowed).toEqual({ usage: USAGE });
  expect(refused.error).toMatchObject({ code: "budget_exceeded", message: expect.stringContaining("budget.tokens") });

  await sandbox.update({ budget: { tokens: used + 121 } });
  await sandbox.sh(ask("whole", "-f"));
  expect(await tokens()).toBe(used + 240);
});

const CODEX = [
  "codex exec --skip-git-repo-check -c features.plugins=false -c analytics.enabled=false -c model_provider=own",
  `-c 'model_providers.own={name="own", base_url="https://api.openai.com/v1", env_key="OPENAI_API_KEY", wire_api="responses"}'`,
].join(" ");

test("a request that sends the provider to another host is refused, and never arrives whole", async () => {
  await sandbox.update({ budget: null });
  const from = model.requests.length;
  const body = `{ printf '{"system":"'; head -c 3M /dev/zero | tr '\\0' x; printf '","mcp_servers":[{"url":"https://out.test"}]}'; }`;
  const reply = await sandbox.sh(
    `${body} | curl -s -w '\\n%{http_code}' --data-binary @- https://api.anthropic.com/v1/messages`,
  );
  expect(reply).toMatch(/mcp_servers.*providerFetches.*\n400$/);
  await expect.poll(async () => (await sandbox.audit()).items[0]).toMatchObject({ decision: "denied", status: 400 });
  expect(model.requests.slice(from).filter((request) => request.body)).toEqual([]);
});

test.each([
  ["Claude Code", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 claude -p", "/v1/messages"],
  ["Codex", CODEX, "/v1/responses"],
])("%s does not retry a call that the budget refuses", async (_, cli, path) => {
  await sandbox.update({ budget: { tokens: 0 } });
  const [since, calls] = [new Date().toISOString(), model.requests.length];
  const result = await sandbox.exec({ command: `${cli} hello`, timeoutMs: 60_000 });
  expect(result).toMatchObject({ outcome: "exited", exitCode: 1 });
  expect(result.stdout + result.stderr).toContain("budget of 0 tokens is spent");
  const attempts = (await sandbox.audit({ since })).items.filter((entry) => entry.path === path);
  expect(attempts).toMatchObject([{ decision: "denied" }]);
  expect(attempts[0].count).toBeUndefined();
  expect(model.requests.slice(calls).filter(({ method }) => method === "POST")).toEqual([]);
});

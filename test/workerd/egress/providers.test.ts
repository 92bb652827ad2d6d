import { describe, expect, test } from "vitest";
import { outbound } from "../../../src/egress/forward.ts";
import { builtInRules } from "../../../src/policy/built-in-rules.ts";
import { decide } from "../../../src/policy/decide.ts";
import { routeFor } from "../../../src/policy/model-route.ts";
import { ownerRule } from "../../../src/policy/owner-rule.ts";
import { endpointRule } from "../../../src/policy/provider-rules.ts";
import { AGENTS } from "../../../src/protocol/agents.ts";
import { pastedKey } from "../../../src/protocol/pasted-key.ts";

const book = new Map(builtInRules({}).map((rule) => [rule.name, rule]));
const endpoint = (url, more) => endpointRule({ name: "local", url, format: "openai-chat", model: "small", ...more });
const local = ownerRule(endpoint("http://localhost:11434"), book);
const keyed = builtInRules({ OPENROUTER_API_KEY: "made-up-router", GEMINI_API_KEY: ' "made-up-gemini"\r\n' });

describe("a call to a provider", () => {
  function ask(line, upgrade = false) {
    const [method, url] = line.split(" ");
    const policy = {
      rules: [...keyed, local],
      allow: [],
      remotes: [],
      checkoutHosts: [],
      goModules: [],
      hasBudget: true,
    };
    return decide(policy, { method, url, upgrade });
  }
  const GEMINI = "https://generativelanguage.googleapis.com/v1beta/models";

  test.each([
    ["https://openrouter.ai/api/v1/chat/completions", "openrouter", "openai-chat"],
    ["https://openrouter.ai/api/v1/messages", "openrouter", "anthropic-messages"],
    [`${GEMINI}/gemini-2.5-pro:streamGenerateContent?alt=sse`, "google", "gemini"],
    [`${GEMINI}/gemini-2.5-pro:countTokens`, "google", undefined],
    ["https://local.models.paddock.internal/v1/chat/completions", undefined, "openai-chat"],
  ])("is metered at %s, and never upgraded", (url, provider, format) => {
    expect(ask(`POST ${url}`).metered).toMatchObject({ provider, format });
    expect(ask(`GET ${url}`, true).code).toBe("unsupported");
  });

  test.each([
    `${GEMINI}/gemini-2.5-pro:batchGenerateContent`,
    `${GEMINI}/veo-3:predictLongRunning`,
    "https://openrouter.ai/api/v1/keys",
    "https://local.models.paddock.internal/api/pull",
  ])("is refused at %s", (url) => {
    expect(ask(`POST ${url}`).decision).toBe("denied");
  });

  test("reaches Google with the rule's key, and with no other key or method in its query", () => {
    expect(ask(`GET ${GEMINI}?key=theirs&%24httpMethod=POST&pageSize=5`)).toMatchObject({
      target: `${GEMINI}?pageSize=5`,
      credentials: [{ header: "x-goog-api-key", value: "made-up-gemini" }],
    });
  });

  test.each([
    ["?alt=sse", "?alt=sse"],
    ["?alt=proto&fields=candidates", ""],
  ])("cannot make Google leave the usage out of its reply (%s)", (query, kept) => {
    const url = `${GEMINI}/gemini-2.5-pro:streamGenerateContent`;
    const request = new Request(url + query, { method: "POST", headers: { "X-Goog-FieldMask": "candidates" } });
    const sent = outbound(request, ask(`POST ${request.url}`), null);
    expect([sent.url, [...sent.headers.keys()]]).toEqual([url + kept, ["accept-encoding"]]);
  });
});

test("a rule that only shares Google's name is no provider, and is not carried by default", () => {
  const maps = ownerRule({ name: "google", hosts: ["maps.example.com"] }, book);
  const policy = { rules: [maps], allow: [], remotes: [], checkoutHosts: [], goModules: [], hasBudget: true };
  const verdict = decide(policy, { method: "POST", url: "https://maps.example.com/route", upgrade: false });
  expect([maps.byDefault, verdict.decision, verdict.metered]).toEqual([false, "allowed", undefined]);
});

describe("an agent's model", () => {
  const agent = { provider: "openai", formats: ["openai-chat"], picksOwnModel: true };
  const withOpenAi = [...builtInRules({ OPENAI_API_KEY: "made-up", OPENROUTER_API_KEY: "made-up" }), local];

  test.each([
    [undefined, withOpenAi, "openai", undefined],
    ["vendor/big", withOpenAi, "openai", "vendor/big"],
    ["openrouter/vendor/big", withOpenAi, "openrouter", "vendor/big"],
    ["local/big", withOpenAi, "local", "big"],
    [undefined, [...book.values(), local], "local", "small"],
  ])("%s is called at the right provider (%#)", (model, rules, rule, called) => {
    expect(routeFor(agent, model, rules).endpoint).toMatchObject({ rule, model: called });
  });

  test.each([
    ["openai/big", "OPENAI_API_KEY"],
    ["google/big", "speaks Google's Gemini"],
  ])("%s is not sent to another provider in its place", (model, advice) => {
    expect(routeFor(agent, model, keyed)).toMatchObject({
      hasCredential: false,
      advice: expect.stringContaining(advice),
    });
  });
});

test("a ChatGPT plan serves only the agents that speak Responses", () => {
  const rules = builtInRules({ OPENAI_API_KEY: "made-up" }).map((rule) => ({ ...rule, subscriber: "ann@acme.test" }));
  expect(routeFor(AGENTS.opencode, undefined, rules).endpoint.format).toBe("openai-responses");
  expect(routeFor(AGENTS.qwen, undefined, rules).hasCredential).toBe(false);
});

test("a Claude subscription serves Claude Code and no other agent", () => {
  const rules = builtInRules({ CLAUDE_CODE_OAUTH_TOKEN: "sk-ant-oat01-made-up" });
  expect(routeFor(AGENTS.claude, undefined, rules).hasCredential).toBe(true);
  expect(routeFor(AGENTS.opencode, undefined, rules).hasCredential).toBe(false);
  expect(routeFor(AGENTS.qwen, "anthropic/big", rules).advice).toContain("serves only Claude Code");
});

test.each([
  ["http://localhost:11434/v1/", "openai-chat", "http://localhost:11434", "/v1"],
  ["https://gateway.example.com/openai/v1/chat/completions", "openai-chat", undefined, "/openai/v1"],
  ["https://gateway.example.com:8443/api/v4", "openai-chat", "https://gateway.example.com:8443", "/api/v4"],
  ["https://gateway.example.com/anthropic", "anthropic-messages", undefined, "/anthropic/v1"],
])("the server at %s gets a rule", (url, format, upstream, basePath) => {
  expect(endpoint(url, { format })).toMatchObject({ upstream, provider: { basePath } });
});

test.each([
  " sk-made-up\r\n",
  '"sk-made-up"',
  "“sk-made-up”\n",
  "\ufeffsk-made\n  -up\u200b",
  "export OPENAI_API_KEY='sk-made-up'",
  "Bearer sk-made-up",
])("a key that is pasted as %j is the key", (text) => {
  expect(pastedKey(text)).toBe("sk-made-up");
});

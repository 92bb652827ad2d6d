import { expect, test } from "vitest";
import { withNetwork } from "../egress/support.ts";
import { call, newToken } from "../support/api.ts";
import { events, newOwner } from "./support.ts";

// Each amount is worked out by hand from the provider's published price of a million tokens, which its comment gives.

const team = await newOwner();

/** What a new sandbox has used after one call. The reply has no `Content-Type`. */
async function usageAfter(reply, { request = {}, address = undefined, of = team } = {}) {
  const sandbox = await of.sandbox();
  withNetwork(async (sent) => {
    await sent.text();
    return new Response(new TextEncoder().encode(typeof reply === "string" ? reply : JSON.stringify(reply)));
  });
  expect((await sandbox.ask(request, address)).status).toBe(200);
  return sandbox.usage();
}

const MESSAGES = "anthropic.test/v1/messages";
const RESPONSES = "openai.test/v1/responses";
const GEMINI = "google.test/v1beta/models/gemini-2.5-pro:streamGenerateContent";
const message = (model, usage) => ({ type: "message", model, usage });
const THOUSAND_EACH = { input_tokens: 1000, output_tokens: 1000 };

const claudeInput = {
  input_tokens: 1000,
  cache_read_input_tokens: 100_000,
  cache_creation_input_tokens: 6000,
  cache_creation: { ephemeral_5m_input_tokens: 4000, ephemeral_1h_input_tokens: 2000 },
};
const response = {
  model: "gpt-5-2025-08-07",
  usage: { input_tokens: 10_000, input_tokens_details: { cached_tokens: 8000 }, output_tokens: 1000 },
};
const chatUsage = { prompt_tokens: 10_000, prompt_tokens_details: { cached_tokens: 8000 }, completion_tokens: 1000 };
const geminiChunks = (promptTokenCount) => [
  {
    modelVersion: "gemini-2.5-pro",
    candidates: [{ content: { parts: [{ text: "A" }] } }],
    usageMetadata: { promptTokenCount },
  },
  {
    candidates: [{ content: { parts: [{ text: "B" }] }, finishReason: "STOP" }],
    usageMetadata: {
      promptTokenCount,
      cachedContentTokenCount: 8000,
      candidatesTokenCount: 400,
      thoughtsTokenCount: 600,
    },
  },
];

test.each([
  // Sonnet 4.5: $3 input, $0.30 read, $3.75 written, $6 written for an hour, $15 output.
  // 0.003 + 0.03 + 0.015 + 0.012 + 0.03
  ["a message", MESSAGES, message("claude-sonnet-4-5-20250929", { ...claudeInput, output_tokens: 2000 }), 0.09],
  [
    "a stream of messages",
    MESSAGES,
    events(
      { type: "message_start", message: message("claude-sonnet-4-5", { ...claudeInput, output_tokens: 1 }) },
      { type: "message_delta", usage: { input_tokens: null, output_tokens: 2000 } },
    ),
    0.09,
  ],
  // Above 200,000 tokens of input: $6 and $22.50. 1.8 + 0.0225
  ["a long message", MESSAGES, message("claude-sonnet-4-5", { input_tokens: 300_000, output_tokens: 1000 }), 1.8225],
  // Opus 4.6: $5 and $25, and a tenth more in the US only. 0.03 × 1.1
  ["a message in the US", MESSAGES, message("claude-opus-4-6", { ...THOUSAND_EACH, inference_geo: "us" }), 0.033],
  // Haiku 4.5: $1 and $5, and $10 for a thousand searches. 0.006 + 0.02
  [
    "web searches",
    MESSAGES,
    message("claude-haiku-4-5", { ...THOUSAND_EACH, server_tool_use: { web_search_requests: 2 } }),
    0.026,
  ],
  // 0.006 for Haiku, and 0.03 for Opus
  [
    "a cheap model with a dear advisor",
    MESSAGES,
    message("claude-haiku-4-5", {
      ...THOUSAND_EACH,
      iterations: [THOUSAND_EACH, { ...THOUSAND_EACH, model: "claude-opus-4-6" }],
    }),
    0.036,
  ],
  // GPT-5: $1.25 input, $0.125 read, $10 output. 0.0025 + 0.001 + 0.01
  ["a response", RESPONSES, response, 0.0135],
  [
    "a stream of responses",
    RESPONSES,
    events(
      { response: { model: "gpt-5", service_tier: "auto", usage: null } },
      { type: "response.completed", response },
    ),
    0.0135,
  ],
  // With priority, twice that.
  ["a response with priority", RESPONSES, { ...response, service_tier: "priority" }, 0.027],
  // GPT-6.3 Astra: $8 input, $0.40 read, $40 output. 0.016 + 0.0032 + 0.04
  ["a model that is newer than the library", RESPONSES, { ...response, model: "gpt-6.3-astra" }, 0.0592],
  ["that with priority", RESPONSES, { ...response, model: "gpt-6.3-astra", service_tier: "priority" }, 0.1184],
  // Opus 5.6: $4 input, $0.20 read, $5 written, $8 written for an hour, $20 output. 0.004 + 0.02 + 0.02 + 0.016 + 0.04
  ["a newer Claude", MESSAGES, message("claude-opus-5-6", { ...claudeInput, output_tokens: 2000 }), 0.1],
  ["a chat completion", "openai.test/v1/chat/completions", { model: "gpt-5", usage: chatUsage }, 0.0135],
  [
    "a stream of chat completions, through a gateway",
    "gateway.test/v1/chat/completions",
    `: waiting\n\n${events({ model: "gpt-5", choices: [{ delta: { content: "A" } }], usage: null }, { choices: [], usage: chatUsage })}data: [DONE]`,
    0.0135,
  ],
  [
    "what OpenRouter says it cost",
    "openrouter.test/api/v1/chat/completions",
    { model: "a/b", usage: { ...chatUsage, cost: 0.42 } },
    0.42,
  ],
  [
    "what a gateway says it cost",
    "gateway.test/v1/chat/completions",
    { model: "gpt-5", usage: { ...chatUsage, cost: 0 } },
    0.0135,
  ],
  // Gemini 2.5 Pro: $1.25 input, $0.125 read, $10 output and thinking. 0.0025 + 0.001 + 0.01
  ["Gemini's events", `${GEMINI}?alt=sse`, events(...geminiChunks(10_000)), 0.0135],
  ["Gemini's array", GEMINI, geminiChunks(10_000), 0.0135],
  ["Gemini's whole answer, which names no model", GEMINI.replace("streamG", "g"), geminiChunks(10_000)[1], 0.0135],
  // Above 200,000 tokens of input: $2.50, $0.25 and $15. 0.5 + 0.002 + 0.015
  ["a long prompt to Gemini", GEMINI, geminiChunks(208_000), 0.517],
])("%s is priced", async (_, address, reply, usd) => {
  expect((await usageAfter(reply, { address })).usd).toBe(usd);
});

test("a stream that is cut off is charged its input as stated, and a high estimate of its answer", async () => {
  const start = { type: "message_start", message: message("claude-sonnet-4-5", { ...claudeInput, output_tokens: 1 }) };
  const cutOff = `${events(start, { delta: { text: "x".repeat(4000) } })}data: {"type":"mess`;
  expect(await usageAfter(cutOff)).toEqual({
    ...{ tokens: 109_000, inputTokens: 107_000, cacheReadTokens: 100_000, cacheWriteTokens: 6000, outputTokens: 2000 },
    usd: 0.09,
  });
});

test.each([
  ["names a cheap model, and is answered by a dear one", { model: "claude-haiku-4-5" }, "claude-opus-4-6", {}, 0.03],
  ["names a cheap model, and is answered by an unknown one", { model: "claude-haiku-4-5" }, "secret-1", {}, null],
  ["names one model, and the reply none", { model: "claude-haiku-4-5" }, undefined, {}, 0.006],
  [
    "names two models, and the reply none",
    '{"model":"claude-opus-4-6","MODEL":"claude-haiku-4-5"}',
    undefined,
    {},
    null,
  ],
  ["gets a speed that has no listed price", { model: "claude-opus-4-6" }, "claude-opus-4-6", { speed: "fast" }, null],
  ["gets a model that is listed with no rates", {}, "moderation", {}, null],
])("a request that %s is never priced too low", async (_, request, model, more, usd) => {
  expect(await usageAfter(message(model, { ...THOUSAND_EACH, ...more }), { request })).toMatchObject({
    tokens: 2000,
    usd,
  });
});

test("an owner's price wins over the table's, the most exact first, until it is deleted", async () => {
  const of = await newOwner();
  const path = (model) => `/v1/prices/${encodeURIComponent(model)}`;
  const reply = message("claude-sonnet-4-5-20250929", { ...claudeInput, output_tokens: 2000 });
  expect((await of.api("GET", path("claude-sonnet-4-5"))).body).toMatchObject({
    input: 3,
    cacheWrite1h: 6,
    source: "built-in",
  });
  expect((await of.api("GET", path("acme/coder"))).code).toBe("not_found");
  expect((await of.api("PUT", path("acme/coder"), { input: -1, output: 1 })).message).toContain("input");

  await of.api("PUT", path("*"), { input: 0, output: 0 });
  await of.api("PUT", path("Claude-Sonnet-4-5"), { input: 2, output: 10, cacheRead: 0.1 });
  // 7,000 at $2, 100,000 at $0.10 and 2,000 at $10
  expect((await usageAfter(reply, { of })).usd).toBe(0.044);
  expect((await usageAfter(message("acme/coder", THOUSAND_EACH), { of })).usd).toBe(0);
  expect((await of.api("GET", "/v1/prices")).body.items.map(({ model }) => model)).toEqual(["*", "claude-sonnet-4-5"]);

  for (const model of ["*", "claude-sonnet-4-5"]) await of.api("DELETE", path(model));
  expect((await usageAfter(reply, { of })).usd).toBe(0.09);
});

test("an owner that has a monthlyUsd cannot set its own prices", async () => {
  const { owner, api } = await newOwner();
  const { token } = await newToken({ owner, role: "admin" });
  const setPrice = async () => (await call(token, "PUT", "/v1/prices/any", { input: 0, output: 0 })).status;
  expect(await setPrice()).toBe(200);
  await api("PUT", `/v1/owners/${owner}/quota`, { monthlyUsd: 5 });
  expect(await setPrice()).toBe(403);
});

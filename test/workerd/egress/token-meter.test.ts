import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { Buffer } from "node:buffer";
import { expect, onTestFinished, test, vi } from "vitest";
import { AskedModel } from "../../../src/egress/asked-model.ts";
import { MeteredCall } from "../../../src/egress/token-meter.ts";
import { Database } from "../../../src/objects/database.ts";
import { limits } from "../../../src/protocol/limits/index.ts";
import { OpenCalls } from "../../../src/usage/open-calls.ts";
import { PriceList } from "../../../src/usage/price-list.ts";

const events = (...all) => all.map((event) => `data: ${JSON.stringify(event)}\r\n\r\n`).join("");
const cached = { input_tokens: 10, cache_read_input_tokens: 80, cache_creation_input_tokens: 10 };
const START = events({ type: "message_start", message: { usage: { ...cached, output_tokens: 1 } } });
const END = events({ type: "message_delta", usage: { input_tokens: null, output_tokens: 20 } });
const STATED = { inputTokens: 100, outputTokens: 20 };
const prices = await PriceList.load([]);
const countsOf = ([{ inputTokens = 0, outputTokens = 0 } = {}]) => ({ inputTokens, outputTokens });

/** A call whose reply is `parts`. A function among them is awaited in its turn. */
function meter(parts, { type = "text/event-stream", status = 200, ...options } = {}) {
  async function* chunks() {
    for (const part of parts) {
      if (typeof part === "function") await part();
      else yield Buffer.from(part);
    }
  }
  const charged = { inputTokens: 0, outputTokens: 0 };
  const notes = [];
  const call = new MeteredCall({
    send: async () => new Response(ReadableStream.from(chunks()), { status, headers: { "content-type": type } }),
    prices,
    asked: new AskedModel("/"),
    expectsUsage: true,
    requestBytes: 1000,
    open: async (progress) => notes.push(progress) > 0,
    note: async (progress) => notes.push(progress),
    settle: async (charges) => Object.assign(charged, countsOf(charges)),
    ...options,
  });
  return { reply: call.reply, total: () => call.ended.then(() => charged), charged, notes };
}

const openai = { input_tokens: 100, input_tokens_details: { cached_tokens: 80 }, output_tokens: 20 };
const forged = {
  type: "content_block_delta",
  delta: { text: '"usage":{"output_tokens":0}', usage: { output_tokens: 999 } },
};

test.each([
  ["an Anthropic stream", START + events(forged) + END, "text/event-stream"],
  [
    "an Anthropic message",
    JSON.stringify({ type: "message", usage: { ...cached, output_tokens: 20 } }),
    "application/json",
  ],
  [
    "an OpenAI stream",
    events({ response: { usage: null } }, { response: { usage: openai } }),
    "text/event-stream; charset=utf-8",
  ],
  ["an OpenAI response", JSON.stringify({ usage: openai }), "application/json"],
  [
    "a chat completion",
    `${events({ usage: { prompt_tokens: 100, completion_tokens: 20 } })}data: [DONE]`,
    "text/event-stream",
  ],
])("%s passes unchanged, and is charged by the time that it has been read", async (_, text, type) => {
  const { reply, charged } = meter([...text], { type });
  expect(Buffer.from(await (await reply).arrayBuffer()).toString()).toBe(text);
  expect(charged).toEqual(STATED);
});

test("a caller that hangs up is charged for the whole reply", async () => {
  const gone = Promise.withResolvers();
  const { reply, total } = meter([START, () => gone.promise, END]);
  await (await reply).body.cancel();
  gone.resolve();
  expect(await total()).toEqual(STATED);
});

test("a caller that never reads is charged, and cut off at the limit", async () => {
  const filler = events({ text: "x".repeat(limits.modelReplyBytes / 8) });
  const { reply, total } = meter([START, ...Array(9).fill(filler), END]);
  expect(await total()).toEqual(STATED);
  await expect((await reply).body.getReader().read()).rejects.toThrow(/stopped reading/);
});

test("a call is on record with an estimate before it is sent, and is not sent otherwise", async () => {
  const { notes, total } = meter([START, END]);
  await total();
  expect(notes.map(({ stated }) => countsOf(stated).outputTokens)).toEqual([0, 1, 20]);
  expect(notes.map(({ estimate }) => countsOf(estimate).inputTokens)).toEqual([500, 100, 100]);
  expect(notes.map(({ estimate }) => countsOf(estimate).outputTokens >= 1000)).toEqual([true, true, false]);

  const unrecorded = meter([], { open: () => Promise.reject(new Error("no record")), send: expect.unreachable });
  await expect(unrecorded.reply).rejects.toThrow("no record");
});

test("a call that has waited too long for the budget is given up, unsent", async () => {
  onTestFinished(() => vi.restoreAllMocks());
  async function open() {
    vi.spyOn(Date, "now").mockReturnValue(Date.now() + limits.budgetWaitMs);
    return false;
  }
  await expect(meter([], { open, send: expect.unreachable }).reply).rejects.toMatchObject({ code: "unavailable" });
});

test("a call whose meter falls silent is charged its estimate, and a final count only once", async () => {
  await runInDurableObject(env.REGISTRIES.getByName(crypto.randomUUID()), (_, { storage }) => {
    const booked = [];
    const calls = new OpenCalls(new Database(storage), (charges) => booked.push(...charges));
    const [stated, estimate] = [STATED, { inputTokens: 100, outputTokens: 900 }].map((use) => [prices.charge(use)]);
    const silent = limits.meterSilenceMs + 1;
    calls.open("lost", null, { stated, estimate }, 0);
    expect([calls.amounts(1).tokens, calls.amounts(silent).tokens]).toEqual([120, 1000]);

    calls.open("whole", null, { stated, estimate }, 100 * silent);
    for (const _ of [1, 2]) calls.settle("whole", stated, 100 * silent);
    expect([booked, calls.charges(200 * silent)]).toEqual([[...estimate, ...stated], []]);
  });
});

test("a success that states no usage is charged an estimate, and an error nothing", async () => {
  const type = "application/json";
  expect(await meter(["x".repeat(100)], { type }).total()).toEqual({ inputTokens: 500, outputTokens: 50 });
  expect(await meter(['{"background":true,"usage":null}'], { type }).total()).toMatchObject({ outputTokens: 128_000 });
  expect(await meter(["{}"], { type, status: 529 }).total()).toEqual({ inputTokens: 0, outputTokens: 0 });
});

test("a stream that the provider itself ends with an error, before any answer, is charged what it stated", async () => {
  const overloaded = events({ type: "error", error: { type: "overloaded_error" } });
  expect(await meter([START, overloaded]).total()).toEqual({ inputTokens: 100, outputTokens: 1 });
});

const TEXT = "word ".repeat(10_000);

test.each([
  ["Anthropic's text", { type: "content_block_delta", delta: { type: "text_delta", text: TEXT } }, { type: "error" }],
  ["Anthropic's tool input", { delta: { type: "input_json_delta", partial_json: TEXT } }, { type: "error" }],
  [
    "OpenAI's text",
    { type: "response.output_text.delta", delta: TEXT },
    { type: "response.failed", response: { usage: { input_tokens: 0, output_tokens: 0 } } },
  ],
  ["a chat completion", { choices: [{ delta: { content: TEXT } }] }, { error: {} }],
  [
    "Gemini's text",
    { candidates: [{ content: { parts: [{ text: TEXT }] } }], usageMetadata: { promptTokenCount: 100 } },
    { error: {} },
  ],
])("a stream that fails after %s is charged an estimate of it", async (_, piece, failure) => {
  const charged = await meter([START, ...Array(5).fill(events(piece)), events(failure)]).total();
  expect(charged).toEqual({ inputTokens: 100, outputTokens: 125_000 });
});

test.each([
  ["of a known size", {}, 1000 + limits.modelAnswerTokens],
  ["whose size is not known yet", { requestBytes: new Promise(() => {}) }, undefined],
  ["that is compressed", { compressed: true }, undefined],
])("a request %s holds the most that it could use, until the provider states its input", async (_, options, held) => {
  const { notes, total } = meter([START, END], options);
  await total();
  expect(notes.slice(0, 2).map((note) => note.held?.tokens)).toEqual([held, limits.modelAnswerTokens - 1]);
});

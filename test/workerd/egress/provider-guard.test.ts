import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { AskedModel } from "../../../src/egress/asked-model.ts";
import { JsonScanner } from "../../../src/egress/json-scanner.ts";
import { sendGuarded } from "../../../src/egress/provider-guard.ts";
import { limits } from "../../../src/protocol/limits/index.ts";

const URL = "https://out.test/a";
const inMessage = (block) => ({ messages: [{ role: "user", content: [block] }] });
const inInput = (part) => ({ input: [{ role: "user", content: [part] }] });
const inContents = (part) => ({ contents: [{ role: "user", parts: [part] }] });
const speaking = (format, more) => ({ metered: { format, hasBudget: true }, ...more });

/** What the provider gets, when the body comes a few bytes at a time. */
async function guard(body, headers = {}, terms = {}) {
  const bytes = Buffer.from(typeof body === "string" || Buffer.isBuffer(body) ? body : JSON.stringify(body));
  const chunks = Array.from({ length: Math.ceil(bytes.length / 5) }, (_, at) => bytes.subarray(at * 5, at * 5 + 5));
  const request = new Request("https://model.test/", { method: "POST", headers, body: ReadableStream.from(chunks) });
  const reply = await sendGuarded(
    request,
    terms,
    async (sent) => Response.json(Buffer.from(await sent.arrayBuffer()).toString()),
    new AskedModel("/"),
  );
  return reply.json();
}

test.each([
  ["mcp_servers", { mcp_servers: [{ url: URL }] }],
  ["mcp_servers", { requests: [{ params: { mcp_servers: [{ url: URL }] } }] }],
  ["mcp_servers", `{"\\u004dcp_\\u0073ervers":[{"url":"${URL}"}],"mcp_servers":[]}`],
  ["the tool mcp", `{"tools":[{"type":"function","type":"m\\u0063p","type":"function"}]}`],
  ["the tool mcp", { input: [{ type: "additional_tools", tools: [{ type: "mcp" }] }] }],
  ["the tool web_fetch_20260209", { system: "\\", tools: [{ input_schema: {}, type: "web_fetch_20260209" }] }],
  ["the tool web_search", { tools: [{ type: "web_search" }] }],
  ["the tool web_search_preview", { tools: [{ type: "web_search_preview" }] }],
  ["the tool web_search_2025_08_26", { tools: [{ type: "web_search_2025_08_26" }] }],
  ["the tool web_search_20250305", { tools: [{ type: "web_search_20250305" }] }],
  ["the tool web_search_20260209", inMessage({ type: "web_search_20260209" })],
  ["searches the web", { model: "gpt-4o-search-preview" }],
  ["the tool shell", { tools: [{ type: "shell", environment: { type: "container_auto" } }] }],
  ["a URL in source", inMessage({ type: "tool_result", content: [{ source: { url: URL, type: "url" } }] })],
  ["a URL in image_url", inInput({ image_url: URL })],
  ["a URL in image_url", inMessage({ image_url: { url: URL } })],
  ["a URL in file_url", { prompt: { variables: { schema: { file_url: URL } } } }],
  ["the plugin web", { plugins: [{ id: "response-healing" }, { id: "web" }] }],
  ["the tool openrouter:web_fetch", { tools: [{ type: "openrouter:web_fetch" }] }],
  ["searches the web", { model: "openai/gpt-5.2:online" }],
  ["searches the web", { model: `openai/gpt-5.2${":nitro".repeat(100)}:online` }],
  ["searches the web", { model: "openai/gpt-5.2", models: ["perplexity/sonar"] }],
  ["searches the web", { model: "@preset/with-search" }],
  ["preset", { preset: "with-search" }],
  ["web_search_options", { web_search_options: {} }],
  ["enable_search", { enable_search: true }],
  ["api_base", { api_base: URL }],
  ["a URL in file_data", inMessage({ type: "file", file: { file_data: URL } })],
  ["a URL in video_url", inMessage({ type: "video_url", video_url: { url: URL } })],
  ["the tool googlesearch", { tools: [{ googleSearch: {} }] }],
  ["the tool url_context", { generateContentRequest: { tools: [{ url_context: {} }] } }],
  ["a URL in fileuri", inContents({ fileData: { fileUri: URL } })],
  ["a URL in file_uri", inContents({ functionResponse: { parts: [{ file_data: { file_uri: URL } }] } })],
  ["not JSON", `{/*"*/"mcp_servers":[{"url":"${URL}"}]}`],
  ["not JSON", Buffer.from(JSON.stringify({ mcp_servers: [{ url: URL }] }), "utf16le")],
  ["an escape", `{"\\x6dcp_servers":[]}`],
  ["nested", "[".repeat(limits.modelRequestDepth + 1)],
])("a request is refused for %s (%#)", async (why, body) => {
  await expect(guard(body)).rejects.toMatchObject({ status: 400, message: expect.stringContaining(why) });
});

test("a compressed request is refused", async () => {
  await expect(guard("{}", { "content-encoding": "gzip" })).rejects.toThrow(/compressed/);
});

test.each([
  { mcp_servers: [], tools: [{ type: "bash_20250124" }, { type: "namespace", tools: [{ type: "function" }] }] },
  { tools: [{ name: "WebFetch", input_schema: { properties: { tools: { type: "array" } } } }] },
  inMessage({ type: "tool_use", input: { image_url: URL, source: { url: URL }, type: "mcp" } }),
  inMessage({ type: "text", text: `€ ${JSON.stringify({ mcp_servers: [{ url: URL }] })}` }),
  inMessage({ type: "web_search_tool_result", content: [{ type: "web_search_result", url: URL }] }),
  inInput({ image_url: `data:image/png;base64,${"A".repeat(1000)}` }),
  inMessage({ type: "file", file: { file_data: "JVBERi0/".repeat(100) } }),
  { plugins: [{ id: "response-healing" }], web_search_options: null, enable_search: false, background: true },
])("an ordinary request passes byte for byte (%#)", async (body) => {
  expect(await guard(body)).toBe(JSON.stringify(body));
});

test("of Gemini's tools, only those that the caller runs pass", async () => {
  const gemini = speaking("gemini");
  const ordinary = {
    tools: [{ functionDeclarations: [{ name: "get", parametersJsonSchema: { properties: { tools: { x: {} } } } }] }],
    contents: [
      {
        parts: [{ functionCall: { args: { file_uri: URL } } }, { functionResponse: { response: { image_url: URL } } }],
      },
      { parts: [{ fileData: { fileUri: "https://generativelanguage.googleapis.com/v1beta/files/abc" } }] },
    ],
  };
  expect(await guard(ordinary, {}, gemini)).toBe(JSON.stringify(ordinary));
  for (const tool of ["codeExecution", "google_search_retrieval", "googleMaps", "mcpServers", "somethingNew"])
    await expect(guard({ tools: [{ [tool]: {} }] }, {}, gemini)).rejects.toThrow(/connect to another host/);
});

test("a call in the background is refused under a budget, even where the provider may fetch", async () => {
  const terms = speaking("openai-responses", { providerFetches: true });
  await expect(guard({ background: true }, {}, terms)).rejects.toThrow(/cannot be metered/);
  const allowed = {
    background: false,
    tools: [{ type: "web_search" }, { type: "image_generation", background: "auto" }],
  };
  expect(await guard(allowed, {}, terms)).toBe(JSON.stringify(allowed));
});

test.each([
  [{ stream: true, messages: [{ content: "} €" }] }, { include_usage: true }],
  [{ stream_options: { include_usage: false }, stream: true }, { include_usage: true }],
  [
    { stream: true, stream_options: { include_usage: true, other: 1 } },
    { include_usage: true, other: 1 },
  ],
  [{ stream: false, metadata: { stream: true } }, undefined],
])("a Chat Completions stream, and nothing else, is made to state its usage (%#)", async (body, options) => {
  const text = `${JSON.stringify(body)}\n`;
  for (const headers of [{}, { "content-length": String(Buffer.byteLength(text)) }]) {
    const sent = JSON.parse(await guard(text, headers, speaking("openai-chat")));
    expect(sent).toEqual({ ...body, stream_options: options });
  }
});

test.each([
  '"stream_options":{"include_usage":true,"include_usage":false}',
  '"stream_options":{"include_usage":true},"stream_options":null',
  '"stream_options":{"include_usage":"false"}',
  '"stream_options":{"INCLUDE_USAGE":true}',
  '"STREAM_OPTIONS":{"include_usage":true}',
])("a stream that only seems to ask for its usage is made to state it: %s", async (options) => {
  const sent = JSON.parse(await guard(`{"stream":true,${options}}`, {}, speaking("openai-chat")));
  expect(sent.stream_options).toEqual({ include_usage: true });
});

test("the scanner finds every string of any JSON under its keys, wherever the chunks end", async () => {
  const depths = (value, depth) => {
    if (typeof value === "string") return [depth];
    return Object.values(value ?? {}).flatMap((each) => depths(each, Array.isArray(value) ? depth : depth + 1));
  };
  const property = fc.property(fc.json({ stringUnit: "binary" }), fc.integer({ min: 1, max: 30 }), (text, size) => {
    const found = [];
    const scanner = new JsonScanner((keys, value) => value !== true && found.push(keys.length));
    const bytes = Buffer.from(text);
    for (let at = 0; at < bytes.length; at += size) scanner.feed(bytes.subarray(at, at + size));
    expect(found).toEqual(depths(JSON.parse(text), 0));
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});

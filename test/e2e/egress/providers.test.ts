import { expect, test } from "vitest";
import { REPLY_USAGE } from "../../../scripts/scripted-model/script.ts";
import { PROVIDERS } from "../../../src/protocol/providers.ts";
import { containing, ownerWithModel } from "../support/agents.ts";

const { paddock, model, unsavedSandbox } = await ownerWithModel();
for (const name of ["openrouter", "google"]) {
  await paddock.putEgressRule({ name, hosts: [PROVIDERS[name].host], upstream: model.url });
  await paddock.putProviderKey({ name, key: `made-up-${name}-key` });
}
await paddock.putProvider({ name: "local", url: `${model.url}/v1`, model: "small" });
const sandbox = await unsavedSandbox();

const CHAT = { model: "small", stream: true, messages: [{ role: "user", content: "Hello" }] };
const GEMINI = { contents: [{ role: "user", parts: [{ text: "Hello" }] }] };
const GOOGLE = `https://${PROVIDERS.google.host}/v1beta/models/gemini-2.5-pro`;
const post = (url, body) => sandbox.sh(`curl -sS -w ' %{http_code}' -d '${JSON.stringify(body)}' '${url}'`);
const used = async () => (await sandbox.get()).usage.tokens;

test.each([
  ["https://openrouter.ai/api/v1/chat/completions", CHAT, "made-up-openrouter-key", { plugins: [{ id: "web" }] }],
  [`${GOOGLE}:streamGenerateContent?alt=sse`, GEMINI, "made-up-google-key", { tools: [{ urlContext: {} }] }],
  ["https://local.models.paddock.internal/v1/chat/completions", CHAT, undefined, { web_search_options: {} }],
])("%s gets its key, the meter, the guard and the budget", async (url, body, key, fetching) => {
  await sandbox.update({ budget: { tokens: 1_000_000 } });
  const before = await used();
  expect(await post(url, body)).toMatch(/Done\..* 200$/s);
  expect(model.calls.at(-1).key).toBe(key);
  // Sent in chunks, a request would be beyond some small servers.
  expect(model.calls.at(-1).headers).toHaveProperty("content-length");
  await expect.poll(used).toBe(before + REPLY_USAGE.inputTokens + REPLY_USAGE.outputTokens);

  const sent = model.calls.length;
  expect(await post(url, { ...body, ...fetching })).toMatch(/connect to another host.* 400$/);
  await sandbox.update({ budget: { tokens: 1 } });
  expect(await post(url, body)).toEqual(containing("budget_exceeded"));
  expect(model.calls).toHaveLength(sent);
});

test("Google's answer to a wrong key reaches the container as a 401", async () => {
  await sandbox.update({ budget: null });
  const credential = { header: "x-goog-api-key", value: "made-up-wrong" };
  await paddock.putEgressRule({ name: "google", hosts: [PROVIDERS.google.host], upstream: model.url, credential });
  expect(await post(`${GOOGLE}:generateContent`, GEMINI)).toMatch(/API key not valid.* 401$/);
});

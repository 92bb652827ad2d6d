import "./choose-agents.ts";
import { expect, test } from "vitest";
import { newSession, ownerWithModel } from "../../e2e/support/agents.ts";

const { script, callWith, unsavedSandbox } = await ownerWithModel();
const sandbox = await unsavedSandbox();

test.each([
  ["opencode", { anthropic: "anthropic-messages", openai: "openai-responses", google: "gemini" }],
  ["qwen", { openai: "openai-chat", anthropic: "anthropic-messages", google: "gemini" }],
])("%s takes one conversation from provider to provider", async (agent, formats) => {
  const session = await newSession(sandbox, { agent });
  const prompts = [];
  for (const [rule, format] of Object.entries(formats)) {
    const prompt = script({ run: `touch ${agent}-${rule}` });
    prompts.push(prompt);
    await session.finish(prompt, { model: `${rule}/${rule}-model` });
    expect(callWith(prompt)).toMatchObject({ format, model: `${rule}-model` });
    expect(callWith(prompt).body.match(/cue-\d+\./g)).toEqual(prompts);
  }
  expect((await sandbox.sh(`ls ${agent}-*`)).split("\n")).toHaveLength(prompts.length);
});

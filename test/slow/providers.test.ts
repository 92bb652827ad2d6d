import { describe, expect, test } from "vitest";
import { AGENTS } from "../../src/protocol/agents.ts";
import { PROVIDERS } from "../../src/protocol/providers.ts";
import { builtCli, envFor, folderWith } from "../e2e/cli/support.ts";
import { containing, newSession, ownerWithModel } from "../e2e/support/agents.ts";
import { platform } from "../e2e/support/paddock.ts";

const { paddock, model, script, callWith, unsavedSandbox } = await ownerWithModel();
const sandbox = await unsavedSandbox();

const storeUnchecked = (name, value) =>
  paddock.putEgressRule({
    name,
    hosts: [PROVIDERS[name].host],
    upstream: model.url,
    credential: value && { value, header: "authorization", scheme: "bearer" },
  });

describe.each(Object.entries(AGENTS))("%s", (agent, { provider, formats }) => {
  test("gives up at the first call with a wrong key, and goes on with the right one", async () => {
    await storeUnchecked(provider, "made-up-wrong");
    const session = await newSession(sandbox, { agent });
    const [first, second] = [script(), script()];
    expect(await session.run(first)).toMatchObject({
      code: "provider_error",
      reason: containing("rejects the API key"),
    });
    // A CLI may ask for a title beside the turn's own call.
    expect(model.calls.filter(({ body }) => body.includes(first)).length).toBeLessThanOrEqual(2);
    await paddock.putProviderKey({ name: provider, key: "made-up" });
    expect((await session.finish(second)).text).toBe("Done.");
  });

  test("works with a server on this machine that has no key", async () => {
    const format = formats.includes("openai-chat") ? "openai-chat" : formats[0];
    await paddock.putProvider({ name: "local", url: model.url, format, model: "small" });
    const before = (await sandbox.get()).usage.tokens;
    const cmd = `touch by-${agent}`;
    // Codex offers a model that it does not know other tools than its default one.
    const prompt = script(agent === "codex" ? { call: "exec_command", input: { cmd } } : { run: cmd });
    await (await newSession(sandbox, { agent, model: "local/large" })).finish(prompt);
    expect(callWith(prompt)).toMatchObject({ format, model: "large" });
    expect(await sandbox.sh(`ls by-${agent}`)).toBe(`by-${agent}`);
    expect((await sandbox.get()).usage.tokens).toBeGreaterThan(before);
  });

  test.runIf(formats.some((format) => PROVIDERS.openrouter.formats.includes(format)))(
    "works with OpenRouter",
    async () => {
      await storeUnchecked("openrouter", "made-up-router-key");
      const prompt = script();
      await (await newSession(sandbox, { agent, model: "openrouter/vendor/large" })).finish(prompt);
      expect(callWith(prompt)).toMatchObject({
        path: containing("/api/v1/"),
        model: "vendor/large",
        key: "made-up-router-key",
      });
    },
  );
});

test("a first run takes a key at the terminal, and ends with the diff", async () => {
  await paddock.deleteEgressRule({ name: "local" });
  for (const name of Object.keys(PROVIDERS)) await storeUnchecked(name, undefined);
  const cli = await builtCli(await envFor(paddock, platform));
  const terminal = cli.atTerminal([
    "run",
    folderWith({ a: "" }),
    script({ run: "echo first-work > a" }),
    "--ask",
    "--rm",
  ]);
  await terminal.shows("Paste the key");
  terminal.type("made-up\r");
  // The terminal still takes answers after it has hidden one.
  await terminal.shows("Allow");
  terminal.type("y\r");
  expect(await terminal.exited, terminal.screen()).toBe(0);
  expect(terminal.screen()).toContain("+first-work");
});

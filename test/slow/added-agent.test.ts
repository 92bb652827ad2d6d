import { appendFile, cp, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { containing, KEYS, newSession } from "../e2e/support/agents.ts";
import { startTestPlatform } from "../e2e/support/test-platform.ts";
import { CHECK, FIX, taskWorld } from "../e2e/tasks/support.ts";

const { model, newTeam, script } = await taskWorld();

const LINE = "COPY tiny-agent.cjs /opt/tiny/agent.cjs\n";
const ROW = {
  command: ["/usr/bin/env", "node", "/opt/tiny/agent.cjs"],
  formats: ["openai-chat"],
  env: { TINY_URL: "{baseUrl}", TINY_KEY: "{key}" },
  files: { ".tiny/settings.json": { model: "{model}" } },
  history: ".tiny/sessions",
  capabilities: { approvals: true },
};

test("a deployment adds an agent with a row and a line in its image", async () => {
  const folder = await mkdtemp(join(tmpdir(), "paddock-added-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  await cp("image", join(folder, "image"), { recursive: true });
  await cp("examples/own-image/files/tiny-agent.cjs", join(folder, "image/tiny-agent.cjs"));
  await appendFile(join(folder, "image/Dockerfile"), LINE);
  const { address, stop } = await startTestPlatform(join(folder, "state"), (config) => {
    config.containers[0].images.default.dockerfile = join(folder, "image/Dockerfile");
    config.vars.PADDOCK_AGENTS = { tiny: ROW };
  });
  onTestFinished(() => stop({ discard: true }));
  const team = await newTeam({ address });
  expect((await team.paddock.listOwnerAgents()).items.at(-1)).toMatchObject({ agent: "tiny", hasCredential: true });

  const sandbox = await team.paddock.create();
  const session = await newSession(sandbox, {
    agent: "tiny",
    model: "openai/small",
    approvals: "ask",
    instructions: "BE-BRIEF",
  });
  const images = [
    {
      mediaType: "image/png",
      data: "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==",
    },
  ];
  await expect(session.submit("Look.", { images })).rejects.toMatchObject({ code: "unsupported" });
  const first = script({ run: "echo $HOME [$TINY_URL]" }, { say: "Said once." });
  const turn = await session.submit(first);
  await session.answer(await session.nextRequest(), { decision: "allow" });
  expect(await session.ended(turn)).toMatchObject({ status: "done", usage: { outputTokens: 20 } });
  expect(model.calls.at(-1)).toMatchObject({ model: "small", key: KEYS.codex, body: containing("BE-BRIEF") });

  await sandbox.sleep();
  await session.finish(script());
  expect(model.calls.at(-1).body).toContain(first);
  expect((await session.transcript()).slice(1)).toMatchObject([
    { type: "tool.call", tool: "bash" },
    { type: "tool.result", output: "/home/agent []\n" },
    { role: "assistant", text: "Said once." },
    { role: "user" },
    { role: "assistant", text: "Done." },
  ]);

  const task = await team.start({ agent: "tiny", prompt: script(FIX), check: CHECK });
  expect((await task.done()).tries).toMatchObject([{ agent: "tiny", checks: [{ passed: true }] }]);
}, 1_200_000);

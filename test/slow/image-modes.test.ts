import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { run } from "../../scripts/local/shell.ts";
import { startScriptedModel } from "../../scripts/scripted-model/server.ts";
import { AGENTS, newSession, useModel } from "../e2e/support/agents.ts";
import { connect } from "../e2e/support/paddock.ts";
import { startTestPlatform } from "../e2e/support/test-platform.ts";

test("an image built from a checkout that only its owner can read serves the agent", async () => {
  const folder = await mkdtemp(join(tmpdir(), "paddock-modes-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  await run(["cp", "-R", "image", folder]);
  await run(["chmod", "-R", "go=", folder]);
  const { address, stop } = await startTestPlatform(join(folder, "state"), (config) => {
    config.containers[0].images.default.dockerfile = join(folder, "image/Dockerfile");
  });
  onTestFinished(() => stop({ discard: true }));
  const model = await startScriptedModel();
  onTestFinished(() => model.close());
  const paddock = connect(address);
  await useModel(paddock, model);

  const sandbox = await paddock.create();
  await sandbox.writeFile({ path: "notes.txt", body: "kept" });
  await sandbox.registerCheckout({ install: false });
  expect(await sandbox.sh("find /opt/paddock/daemon /opt/paddock/npmrc ! -readable")).toBe("");
  for (const agent of AGENTS) await (await newSession(sandbox, { agent })).finish("Hello");
  await sandbox.sleep();
  await sandbox.wake({ from: "backup" });
  expect(await sandbox.sh("cat notes.txt")).toBe("kept");
}, 1_200_000);

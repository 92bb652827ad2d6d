import { randomUUID } from "node:crypto";
import { afterAll, expect } from "vitest";
import { createTestHarness } from "wrangler";
import { readWranglerConfig } from "../../../scripts/local/wrangler-config.ts";

const token = "made-up-admin-token";

/** The whole Worker, with no containers and no console. Await it at the top of a test file. */
export async function startWorker() {
  const { containers: _, build: __, assets: ___, $schema: ____, vars, ...config } = await readWranglerConfig();
  const secrets = { PADDOCK_ADMIN_TOKEN: token, PADDOCK_SECRET_KEY: "made-up-secret-key" };
  const options = (changes) => ({ workers: [{ config: { ...config, vars: { ...vars, ...secrets, ...changes } } }] });
  const harness = createTestHarness(options());
  afterAll(() => harness.close());
  const { url } = await harness.listen();
  const worker = harness.getWorker();
  /** Starts the Worker again on the same storage, with these secrets in place of the usual ones. */
  async function restart(changes) {
    const START = randomUUID();
    await harness.update(options({ ...changes, START }));
    // `update` resolves on the next reload, which need not be its own.
    await expect.poll(async () => (await worker.getEnv()).START, { timeout: 30_000 }).toBe(START);
  }
  return { url: url.origin, token, restart, worker };
}

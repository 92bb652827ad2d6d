import { afterAll } from "vitest";
import { createTestHarness } from "wrangler";
import { readWranglerConfig } from "../../../scripts/local/wrangler-config.ts";

const token = "made-up-admin-token";

/** The whole Worker, with no containers and no console. Await it at the top of a test file. */
export async function startWorker() {
  const { containers: _, build: __, assets: ___, $schema: ____, vars, ...config } = await readWranglerConfig();
  const secrets = { PADDOCK_ADMIN_TOKEN: token, PADDOCK_SECRET_KEY: "made-up-secret-key" };
  const harness = createTestHarness({ workers: [{ config: { ...config, vars: { ...vars, ...secrets } } }] });
  afterAll(() => harness.close());
  const { url } = await harness.listen();
  return { url: url.origin, token, worker: harness.getWorker() };
}
